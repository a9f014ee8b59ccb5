"""A solution against the truth, which no estimator has seen."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.logs.reading.truth import Survey
from engine.logs.solution import Progress, Solution


@dataclass(frozen=True, eq=False)
class Score:
    """Over the fixes that have a truth. Those among them without a position are counted as `unsolved`."""

    errors: Floats  # (F,) in the plane; NaN without a truth or a position
    levels: Floats  # (F,) of the smallest region that holds the truth; NaN also without a region
    areas: Floats  # (F,) of the 90% regions
    unsolved: int

    @property
    def scored(self) -> int:
        return int(np.isfinite(self.errors).sum())

    @property
    def rmse(self) -> float:
        return float(np.sqrt(np.nanmean(self.errors**2))) if self.scored else np.nan

    @property
    def median(self) -> float:
        return float(np.nanmedian(self.errors)) if self.scored else np.nan

    @property
    def has_regions(self) -> bool:
        return bool(np.isfinite(self.levels).any())

    @property
    def median_area(self) -> float:
        return float(np.median(self.areas[np.isfinite(self.levels)])) if self.has_regions else np.nan

    def coverage(self, level: float) -> float:
        """The share of scored fixes whose region holds the truth. One that got no region counts as a miss."""
        return float((self.levels <= level).sum() / self.scored) if self.has_regions else np.nan


def errors_of(solution: Solution, truth: Survey) -> Floats:
    return np.hypot(*(solution.positions - truth.positions).T)


def score(solution: Solution, truth: Survey, progress: Progress | None = None) -> Score:
    errors = errors_of(solution, truth)
    unsolved = np.isnan(errors) & np.isfinite(truth.positions[:, 0])
    return Score(errors, solution.levels_at(truth.positions, progress), solution.areas, int(unsolved.sum()))
