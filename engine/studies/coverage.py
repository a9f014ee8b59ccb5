"""The RSPB paper's study (section 5): how each bootstrap's 90% interval for a slope stands up to outliers."""

import math
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from numbers import Integral, Real
from typing import TYPE_CHECKING

import numpy as np

from engine.arrays import Floats
from engine.errors import InputError
from engine.robust.bootstraps import BOOTSTRAPS, bootstrap, find_bootstrap
from engine.robust.problem import Problem
from engine.robust.regression import fit_problem, mm_estimator
from engine.studies.chunks import Interrupted, Progress, run_chunks
from engine.studies.executors import WorkersLost

if TYPE_CHECKING:
    import pandas as pd

PAPER_LEVELS = tuple(step / 20 for step in range(10))
COLUMNS = ["contamination", "bootstrap", "coverage", "median_length", "max_length", "max_bias"]
LEVEL = 0.9
MAX_LEVELS = 1000
_ROWS, _KAPPA, _REPLICATES, _SLOPE = 20, 10_000, 100, 1.0
_TOLERANCE = 1e-4  # of the scale; far below the sampling error of 100 replicates


def coverage_study(
    contamination: Iterable[float] = PAPER_LEVELS,
    trials: int = 1000,
    bootstraps: Sequence[str] | None = None,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> "pd.DataFrame":
    """A row per share of outliers and bootstrap. All of them meet the same data, whatever the workers.

    `table.attrs["singular"]` counts the singular resamples. Ctrl-C raises `Interrupted`.
    """
    levels, names = _checked_levels(contamination), _checked_names(bootstraps)
    if not (isinstance(seed, Integral) and seed >= 0):
        raise InputError(f"seed: must be a whole number from 0 up, not {seed!r}.")
    intervals: dict[float, Floats] = {}
    try:
        with closing(run_chunks(partial(run_trials, names, seed), levels, trials, jobs, scheduler, progress)) as points:
            for index, parts in points:
                intervals[levels[index]] = np.concatenate(parts)
    except KeyboardInterrupt:
        raise Interrupted(summarise(intervals, names)) from None
    except WorkersLost as loss:
        loss.table = summarise(intervals, names)
        raise
    return summarise(intervals, names)


def _checked_levels(contamination: Iterable[float]) -> list[float]:
    levels = list(contamination) if isinstance(contamination, Iterable) else [contamination]
    if not 1 <= len(levels) <= MAX_LEVELS:
        raise InputError(f"contamination: give from 1 to {MAX_LEVELS:,} values.")
    for level in levels:
        if not (isinstance(level, Real) and 0 <= level <= 1):
            raise InputError(f"contamination: each value is a share of outliers from 0 to 1, not {level!r}.")
    return sorted(set(map(float, levels)))


def _checked_names(bootstraps: Sequence[str] | None) -> list[str]:
    names = BOOTSTRAPS if bootstraps is None else [bootstraps] if isinstance(bootstraps, str) else bootstraps
    if not names:
        raise InputError("bootstraps: choose at least one.")
    for name in names:
        find_bootstrap(name)
    return list(dict.fromkeys(names))


def run_trials(bootstraps: Sequence[str], seed: int, contamination: float, first: int, count: int) -> Floats:
    """(count, bootstraps, 3) each percentile interval's ends, less the true slope, and its singular resamples."""
    intervals = np.empty((count, len(bootstraps), 3))
    for trial in range(count):
        rng = np.random.default_rng([seed, first + trial])
        fit = fit_problem(_draw_sample(contamination, rng), mm_estimator(0.95), rng)
        shared = rng.bit_generator.state
        for column, name in enumerate(bootstraps):
            rng.bit_generator.state = shared  # so that a bootstrap's numbers do not depend on which others run
            slopes, singular = bootstrap(fit, name, _REPLICATES, rng)
            intervals[trial, column] = *np.quantile(slopes - _SLOPE, [0.5 - LEVEL / 2, 0.5 + LEVEL / 2]), singular
    return intervals


def _draw_sample(contamination: float, rng: np.random.Generator) -> Problem:
    """Exactly εN outliers; where that is not whole it is rounded at random."""
    x, errors = rng.standard_normal((2, _ROWS))
    errors[: int(round(contamination * _ROWS, 9) + rng.random())] *= math.sqrt(_KAPPA)
    return replace(Problem.of(x, _SLOPE * x + errors), tolerance=_TOLERANCE)


def summarise(intervals: dict[float, Floats], bootstraps: Sequence[str]) -> "pd.DataFrame":
    """From each level's `run_trials`. An interval's bias is its midpoint's distance from the true slope."""
    import pandas as pd

    rows = [
        (
            level,
            name,
            np.mean((low <= 0) & (high >= 0)),
            np.median(high - low),
            max(high - low),
            max(abs(high + low)) / 2,
        )
        for level in sorted(intervals)
        for name, (low, high, _) in zip(bootstraps, intervals[level].transpose(1, 2, 0), strict=True)
    ]
    table = pd.DataFrame(rows, columns=COLUMNS)
    table.attrs["singular"] = int(sum(each[:, :, 2].sum() for each in intervals.values()))
    return table
