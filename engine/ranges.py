"""One fix's measurements."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from engine.arrays import Floats, Ints
from engine.errors import InputError


@dataclass(frozen=True)
class Ranges:
    """Any number of ranges, none included, to each of M anchors. Anchor i's are `values[starts[i]:starts[i + 1]]`."""

    anchors: Floats  # (M, 2) where the anchors are believed to be
    covariances: Floats  # (M, 2, 2) of those positions
    heights: Floats  # (M,) each anchor's height above the target
    starts: Ints  # (M + 1,)
    values: Floats  # (N,)

    @classmethod
    def of(cls, anchors: ArrayLike, ranges: Sequence[ArrayLike], u: ArrayLike = 0.0, heights: ArrayLike = 0.0) -> Self:
        """From a range or a list of ranges per anchor. NaN is a missing range; `u` is a variance per axis."""
        positions = np.array(anchors, dtype=float, order="C")
        if positions.shape != (len(ranges), 2) or not len(ranges) or not np.isfinite(positions).all():
            raise InputError(f"Expected a finite (x, y) for each of the {len(ranges)} anchors that have ranges.")
        links = [link[np.isfinite(link)] for link in (np.array(each, dtype=float).ravel() for each in ranges)]
        variances = _per_anchor("u", u, len(links))
        if (variances < 0).any():
            raise InputError("u is a variance, and cannot be negative.")
        return cls(
            anchors=positions,
            covariances=variances[:, None, None] * np.eye(2),
            heights=_per_anchor("heights", heights, len(links)),
            starts=np.cumsum([0, *map(len, links)], dtype=np.int64),
            values=np.concatenate(links),
        )

    @property
    def counts(self) -> Ints:
        """(M,) how many ranges each anchor has."""
        return self.starts[1:] - self.starts[:-1]

    @property
    def anchor_index(self) -> Ints:
        """(N,) the anchor of each range."""
        return np.repeat(np.arange(len(self.anchors)), self.counts)

    def distances(self, position: Floats) -> Floats:
        """(M,) from a position to each anchor, heights included."""
        return np.sqrt(((self.anchors - position) ** 2).sum(axis=1) + self.heights**2)


def _per_anchor(name: str, given: ArrayLike, count: int) -> Floats:
    values = np.asarray(given, dtype=float)
    if values.shape not in ((), (1,), (count,)) or not np.isfinite(values).all():
        raise InputError(f"{name} must be a finite number, or one for each of the {count} anchors.")
    return np.ones(count) * values
