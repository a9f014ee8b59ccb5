"""What locating a log gives."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Floats
from engine.estimate import Estimate
from engine.logs.links import Links
from engine.logs.site import Site

Progress = Callable[[float], None]  # told the share of the work that is done, from 0 to 1
AREA_LEVEL = 0.9


@dataclass(frozen=True, eq=False)
class Fixes:
    """One method's answers for F fixes and their L links. What a method or a fix lacks is NaN."""

    positions: Floats  # (F, 2)
    covariances: Floats  # (F, 2, 2)
    areas: Floats  # (F,) of the 90% regions
    statuses: NDArray[np.object_]  # (F,) as in Estimate
    second_positions: Floats  # (F, 2) where ambiguous
    link_nlos: Floats  # (L,) each link's probability of being blocked, in the order of `Solution.links`

    @staticmethod
    def unsolved(links: Links) -> "Fixes":
        count = len(links.starts) - 1
        return Fixes(
            positions=np.full((count, 2), np.nan),
            covariances=np.full((count, 2, 2), np.nan),
            areas=np.full(count, np.nan),
            statuses=np.full(count, "too-few-anchors", dtype=object),
            second_positions=np.full((count, 2), np.nan),
            link_nlos=np.full(len(links.values), np.nan),
        )


class Solver(ABC):
    """Locates any fix of one log. Regions are too large to keep for every fix, so they are made again on demand."""

    @abstractmethod
    def estimate(self, fix: int) -> Estimate: ...

    def level_at(self, fix: int, point: Floats) -> float:
        region = self.estimate(fix).region
        return np.nan if region is None else region.level_at(point)


@dataclass(frozen=True, eq=False)
class Solution(Fixes):
    method: str
    links: Links
    site: Site | None  # None only for `ls` with a known height, which needs none
    height: float  # the tag's
    height_std: float | None  # None unless the height was learned
    solver: Solver = field(repr=False)

    def estimate(self, fix: int) -> Estimate:
        """One fix in full, for drawing. Its `link_nlos` has an entry for each of the log's anchors."""
        return self.solver.estimate(fix)

    def levels_at(self, points: Floats, progress: Progress | None = None) -> Floats:
        """(F,) the lowest level at which each fix's region holds its point; NaN without a region or a point."""
        levels = np.full(len(self.positions), np.nan)
        for fix in np.flatnonzero(np.isfinite(points).all(axis=1) & np.isfinite(self.areas)).tolist():
            levels[fix] = self.solver.level_at(fix, points[fix])
            if progress and fix % 500 == 0:
                progress(fix / len(levels))
        return levels

    def scenario_settings(self) -> dict[str, Any]:
        """The site as keys of a Scenario: its channel, `u` and `k`. Empty when no site was learned."""
        return self.site.scenario_settings() if self.site else {}
