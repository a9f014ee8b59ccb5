"""A scenario as a graph: who can range to whom."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from engine.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Network:
    """The M anchors, followed by the R radios to be located: the nodes, and last the target."""

    positions: Floats  # (M + R, 3) the priors' centres, and heights above the target
    variances: Floats  # (M + R,) the priors', per axis
    covariances: Floats  # (M + R, 2, 2) the same as matrices
    heard: Bools  # (R, M + R) judged between the centres, so that it is the same in every trial
    heard_before: Ints  # (R, M + R) how many of the earlier ones a radio hears

    @classmethod
    def of(cls, positions: Floats, variances: Floats, anchor_count: int, reach: float | None) -> Self:
        heard = ~np.eye(len(positions) - anchor_count, len(positions), anchor_count, dtype=bool)
        if reach is not None:
            heard &= np.linalg.norm(positions[anchor_count:, None, :2] - positions[:, :2], axis=2) <= reach
        heard_before = heard.cumsum(axis=1, dtype=np.int64) - heard
        return cls(positions, variances, variances[:, None, None] * np.eye(2), heard, heard_before)
