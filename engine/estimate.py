"""The one result type."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.regions import Region

Status = Literal["ok", "ambiguous", "too-few-anchors", "failed"]


@dataclass(frozen=True)
class ChannelFit:
    """The error mixture that a method fitted: clear first, blocked second."""

    shares: Floats  # (2,)
    means: Floats  # (2,)
    stds: Floats  # (2,)


class Estimate(NamedTuple):  # a frozen dataclass takes ten times as long to make
    """A position and, where the method has them, the rest. M anchors, N ranges, P samples."""

    position: Floats  # (2,), NaN unless `solved`
    status: Status = "ok"
    message: str = ""  # a plain sentence: why there is no position, or no region
    covariance: Floats | None = None  # (2, 2)
    region: Region | None = None
    second_position: Floats | None = None  # (2,) when ambiguous
    samples: Floats | None = None  # (P, 2) particles, replicates or draws
    weights: Floats | None = None  # (P,) summing to 1; None when they are equal
    range_nlos: Floats | None = None  # (N,) each range's probability of being blocked
    link_nlos: Floats | None = None  # (M,) each link's probability of being blocked, or its ranges' mean
    anchors: Floats | None = None  # (M, 2) refined
    anchor_samples: Floats | None = None  # (M, P, 2)
    anchor_weights: Floats | None = None  # (M, P)
    channel: ChannelFit | None = None
    path: Floats | None = None  # (iterations + 1, 2) the start, then the position after each iteration
    trace: Any = None  # the method's own record of its work

    @classmethod
    def failure(cls, message: str, status: Status = "failed") -> "Estimate":
        return cls(np.full(2, np.nan), status, message)

    @property
    def solved(self) -> bool:
        return self.status in ("ok", "ambiguous")
