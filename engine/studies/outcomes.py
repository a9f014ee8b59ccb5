"""One method's results over many trials, and the figures made of them."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from engine.arrays import Floats

LEVEL = 0.9  # of the region that `coverage` and `area` describe


@dataclass(frozen=True)
class Outcomes:
    """T trials, in order.

    Failing never improves a figure. A failed trial is charged the method's worst error on any other trial, or the error
    of the prior's centre if that is larger. A trial with no region is a miss, and its area counts as endless.
    """

    error: Floats  # (T,) NaN where the method failed
    prior_error: Floats  # (T,) from the prior's centre to the truth
    level: Floats  # (T,) the lowest level whose region holds the truth; NaN with no region
    area: Floats  # (T,) at LEVEL; NaN with no region
    seconds: Floats  # (T,) the estimator's own CPU time
    path_error: Floats  # (T, iterations + 1) at the start and after each iteration; (T, 0) unless asked for
    message: str = ""  # why the first failed trial failed

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        names = [field.name for field in fields(cls) if field.name != "message"]
        arrays = {name: np.concatenate([getattr(part, name) for part in parts]) for name in names}
        return cls(**arrays, message=next((part.message for part in parts if part.message), ""))

    @property
    def trials(self) -> int:
        return len(self.error)

    def at_iteration(self, iteration: int) -> Self:
        """As if the method had stopped there. Regions belong to the final answer, so there are none."""
        missing = np.full(self.trials, np.nan)
        return replace(self, error=self.path_error[:, iteration], level=missing, area=missing)

    def calibration(self, levels: ArrayLike) -> Floats:
        """The share of all trials whose region at each level holds the truth; NaN for a method with no region."""
        if np.isnan(self.level).all():
            return np.full(np.shape(levels), np.nan)
        return np.searchsorted(np.sort(self.level), np.asarray(levels), side="right") / self.trials

    def summary(self) -> dict[str, float]:
        """A figure that does not exist, such as the RMSE of a method that always fails, is NaN."""
        area = float(np.median(np.where(np.isnan(self.area), np.inf, self.area)))
        return {
            **dict(zip(("rmse", "rmse_low", "rmse_high"), self._rmse(), strict=True)),
            "coverage": float(self.calibration(LEVEL)),
            "area": area if np.isfinite(area) else np.nan,
            "failures": int(np.isnan(self.error).sum()),
            "ms_per_fix": 1000 * float(self.seconds.mean()),
        }

    def _rmse(self) -> tuple[float, float, float]:
        """With its 95% interval: Student's, on the logarithm of the mean square."""
        failed = np.isnan(self.error)
        if failed.all():
            return np.nan, np.nan, np.nan
        errors = np.where(failed, np.maximum(self.prior_error, np.nanmax(self.error)), self.error)
        worst = float(errors.max())
        if self.trials == 1 or worst == 0:
            return worst, np.nan, np.nan
        squares = (errors / worst) ** 2  # scaled, so that a wild answer cannot overflow
        rmse = worst * float(squares.mean()) ** 0.5
        relative_error = squares.std(ddof=1) / squares.mean() / self.trials**0.5
        factor = float(np.exp(stdtrit(self.trials - 1, 0.975) * relative_error / 2))
        return rmse, rmse / factor, rmse * factor
