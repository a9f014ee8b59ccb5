"""Maps of the floor: the bound, the clear links, and the worst that one anchor's failure does."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from engine.arrays import Floats
from engine.planning.floor import Floor, floor_of
from engine.planning.information import CLEAR, anchor_terms, links_of, squared_bounds, total_sums
from engine.scenario import Scenario


@dataclass(frozen=True)
class Summary:
    """Of an error in metres over the floor. Places with no fix count as infinite."""

    p50: float
    p90: float
    worst: float
    no_fix: float  # the share of the floor
    meets_goal: float | None  # the share of the floor, if there is a goal

    @classmethod
    def of(cls, errors: Floats, goal: float | None) -> Self:
        p50, p90, worst = np.quantile(errors, [0.5, 0.9, 1], method="inverted_cdf").tolist()
        return cls(p50, p90, worst, float(np.isinf(errors).mean()), float((errors <= goal).mean()) if goal else None)


class FloorMap:
    """Each layer has a value per place of `floor`, and is worked out when first asked for."""

    def __init__(self, scene: Scenario, floor: Floor | None = None) -> None:
        self.scene = scene
        self.floor = floor or floor_of(scene)
        self._links = links_of(scene)
        self._sums = total_sums(self.floor, self._links, scene.layout.anchors)

    @cached_property
    def bound(self) -> Floats:
        """The least RMSE, in metres, of an unbiased fix with no prior on the target; infinite where there is none."""
        return self._bound_without(np.zeros_like(self._sums))

    @cached_property
    def summary(self) -> Summary:
        return Summary.of(self.bound, self.scene.goal)

    @property
    def clear_links(self) -> Floats:
        """How many anchors are within reach with no wall in the way."""
        return self._sums[CLEAR]

    @cached_property
    def worst_failure(self) -> Floats:
        """The bound when the anchor that matters most at each place has failed."""
        worst, terms = self.bound.copy(), np.empty_like(self._sums)
        for anchor, (x, y) in enumerate(self.scene.layout.anchors.tolist()):
            anchor_terms(self.floor, self._links, anchor, x, y, terms)
            np.maximum(worst, self._bound_without(terms), out=worst)
        return worst

    def _bound_without(self, terms: Floats) -> Floats:
        squares = np.empty(len(self.floor.x))
        squared_bounds(self._links, self._sums, terms, -1.0, squares)
        return np.sqrt(squares)
