"""What locating a log gives."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Floats
from engine.estimate import Estimate
from engine.logs.links import Links
from engine.logs.scaled_log import ScaledLog
from engine.logs.site import Site

Progress = Callable[[float], None]  # told the share of the work that is done, from 0 to 1
Pulse = Callable[[], None]  # called often in work of unknown length, which it may stop by raising
AREA_LEVEL = 0.9


class Solver(ABC):
    @abstractmethod
    def solve(self, fix: int) -> Estimate:
        """A solvable fix. Its `link_nlos` has an entry for each of the fix's links."""


@dataclass(frozen=True, eq=False)
class Solution:
    """One method's answers for F fixes and their L links. What a method or a fix lacks is NaN."""

    method: str
    scaled: ScaledLog = field(repr=False)
    site: Site | None  # None if no fix is solvable, and for `ls` with a known height, which needs none
    height: float  # the tag's
    height_std: float | None  # None unless the height was learned
    solver: Solver = field(repr=False)
    positions: Floats  # (F, 2)
    covariances: Floats  # (F, 2, 2)
    areas: Floats  # (F,) of the 90% regions
    statuses: NDArray[np.object_]  # (F,) as in Estimate
    second_positions: Floats  # (F, 2) where ambiguous
    link_nlos: Floats  # (L,) each link's probability of being blocked or wild, in the order of `links`

    @classmethod
    def unsolved(
        cls, method: str, log: ScaledLog, site: Site | None, height: float, height_std: float | None, solver: Solver
    ) -> Self:
        count = len(log.links.starts) - 1
        return cls(
            *(method, log, site, height, height_std, solver),
            positions=np.full((count, 2), np.nan),
            covariances=np.full((count, 2, 2), np.nan),
            areas=np.full(count, np.nan),
            statuses=np.array(["too-few-anchors"] * count, dtype=object),
            second_positions=np.full((count, 2), np.nan),
            link_nlos=np.full(len(log.values), np.nan),
        )

    @property
    def links(self) -> Links:
        return self.scaled.links

    def estimate(self, fix: int) -> Estimate:
        """One fix in full, solved again: regions are too large to keep. `link_nlos` is NaN for anchors not heard."""
        if fix not in self.scaled.solvable:
            return Estimate.failure("Too few anchors in different places were heard.", "too-few-anchors")
        estimate = self.solver.solve(fix)
        if estimate.link_nlos is None:
            return estimate
        link_nlos = np.full(len(self.scaled.anchors), np.nan)
        link_nlos[self.links.anchor_index[self.links.of_fix(fix)]] = estimate.link_nlos
        return estimate._replace(link_nlos=link_nlos)

    def levels_at(self, points: Floats, progress: Progress | None = None) -> Floats:
        """(F,) the lowest level at which each fix's region holds its point; NaN without a region or a point."""
        levels = np.full(len(self.positions), np.nan)
        for fix in np.flatnonzero(np.isfinite(points).all(axis=1) & np.isfinite(self.areas)).tolist():
            if region := self.solver.solve(fix).region:
                levels[fix] = region.level_at(points[fix])
            if progress and fix % 200 == 0:
                progress(fix / len(levels))
        return levels

    def scenario_settings(self) -> dict[str, Any]:
        """The site as keys of a Scenario: its channel, `u` and `k`. Empty when no site was learned."""
        return self.site.scenario_settings() if self.site else {}
