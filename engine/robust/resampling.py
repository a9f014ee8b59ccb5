"""The one resampling mechanism: rows are drawn with replacement within strata. The plans differ, and nothing else."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import erfc, gammaincinv

from engine.arrays import Floats, Ints, kernel
from engine.robust.descent import SCALE
from engine.robust.losses import bisquare_loss
from engine.robust.regression import Fit

_EQUAL_STRATA = 4
_IFB_TAIL = 10  # γ


class Stratum(NamedTuple):
    rows: Ints
    draws: int
    probabilities: Floats | None = None  # equal unless given


Plan = list[Stratum]


def draw(plan: Plan, resamples: int, rng: np.random.Generator) -> Floats:
    """(resamples, N) how often each row is drawn."""
    counts = np.zeros((resamples, sum(len(stratum.rows) for stratum in plan)))
    for rows, draws, probabilities in plan:
        _tally(rows, rng.choice(len(rows), (resamples, draws), p=probabilities), counts)
    return counts


@kernel
def _tally(rows: Ints, picks: Ints, counts: Floats) -> None:
    for resample in range(len(picks)):
        for pick in range(picks.shape[1]):
            counts[resample, rows[picks[resample, pick]]] += 1.0


def uniform(fit: Fit) -> Plan:
    return _whole_strata([np.arange(len(fit.problem.y))])


def equal_strata(fit: Fit) -> Plan:
    return _whole_strata(np.array_split(np.argsort(fit.residuals), _EQUAL_STRATA))


def breakdown_strata(fit: Fit) -> Plan:
    """Section 3.1: the C rows with the largest residuals are a stratum of their own."""
    n, p = len(fit.problem.y), fit.problem.x.shape[1]
    return _whole_strata(np.split(np.argsort(np.abs(fit.residuals)), [n - outlier_limit(n, p)]))


def outlier_limit(n: int, p: int) -> int:
    """C, the most outliers that the estimators withstand."""
    return max(math.ceil((n - p) / 2) - 1, 0)


def _whole_strata(strata: list[Ints]) -> Plan:
    return [Stratum(rows, len(rows)) for rows in strata if len(rows)]


def by_influence(fit: Fit) -> Plan:
    weights = influence_weights(fit)
    return [Stratum(np.arange(len(weights)), len(weights), weights / weights.sum())]


def by_influence_effective(fit: Fit) -> Plan:
    """Section 3.2: draw N_eff = ⌊Σw⌋ rows."""
    weights = influence_weights(fit)
    return [Stratum(np.arange(len(weights)), int(weights.sum()), weights / weights.sum())]


def influence_weights(fit: Fit) -> Floats:
    """(N,) 1 for a row of ordinary influence, falling towards 0 beyond that."""
    x = fit.problem.design
    scaled = fit.residuals / (fit.solution[SCALE] * fit.problem.unit)
    robustness = np.maximum(1 - (scaled / bisquare_loss(0.95).tuning) ** 2, 0) ** 2
    moment = (x.T * robustness) @ x / robustness.sum()
    influence = np.abs(scaled) * np.sqrt(np.abs((x @ np.linalg.pinv(moment, hermitian=True) * x).sum(axis=1)))
    excess = np.maximum(influence / influence_cutoff(x.shape[1]) - 1, 0)
    return (1 + excess**2 / _IFB_TAIL) ** (-(_IFB_TAIL + 1) / 2)


@cache
def influence_cutoff(p: int) -> float:
    """The 99% point of the influence, |N(0, 1)| · χ_p, when errors and regressors are normal."""
    lengths = np.sqrt(2 * gammaincinv(p / 2, (np.arange(4000) + 0.5) / 4000))
    return brentq(lambda cutoff: erfc(cutoff / (lengths * math.sqrt(2))).mean() - 0.01, 1.0, 10.0 * math.sqrt(p))
