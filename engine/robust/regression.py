"""S, MM and τ regression. Each is a search for the least scale, then a descent with that scale held."""

from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from engine.arrays import Floats
from engine.errors import InputError
from engine.robust.descent import LEAST_SCALE, OBJECTIVE, SCALE, descend
from engine.robust.losses import S_LOSS, TAU_LOSS, Loss, bisquare_loss
from engine.robust.problem import Problem

SUBSETS = 500
MAX_SUBSETS = 100_000
_MAX_STEPS = 1000
_ROUNDS = [(1, 4), (30, 1)]  # of a search: the steps that each start takes, and how many of them go on

Seed = int | np.random.Generator


class Estimator(NamedTuple):
    search_loss: Loss
    final_loss: Loss


S = Estimator(S_LOSS, S_LOSS)
TAU = Estimator(TAU_LOSS, TAU_LOSS)


def mm_estimator(efficiency: float) -> Estimator:
    if not (isinstance(efficiency, Real) and 0.3 <= efficiency <= 0.999):
        raise InputError(f"The efficiency must lie between 0.3 and 0.999, not {efficiency!r}.")
    return Estimator(S_LOSS, bisquare_loss(efficiency))


@dataclass(frozen=True)
class Fit:
    """A robust regression: `coef`, `scale` and `residuals`, and what its bootstraps start from."""

    problem: Problem
    estimator: Estimator
    candidates: Floats  # (C, p) the elemental fits
    searched: Floats  # (p + 4,) the search's solution, laid out as `descend` has it
    solution: Floats  # (p + 4,) the final one

    @property
    def coef(self) -> Floats:
        """(p,)"""
        return self.solution[:SCALE] @ self.problem.basis

    @property
    def scale(self) -> float:
        """The residuals' M-scale; zero when more than half of the rows are fitted exactly."""
        scale = float(self.solution[SCALE])
        return scale * self.problem.unit if scale > 3 * LEAST_SCALE else 0.0

    @property
    def residuals(self) -> Floats:
        """(N,)"""
        return (self.problem.y - self.problem.design @ self.solution[:SCALE]) * self.problem.unit

    def at_tolerance(self, tolerance: float) -> Self:
        """The same fit, whose bootstraps iterate only this far."""
        return replace(self, problem=replace(self.problem, tolerance=tolerance))


def mm_regression(X: ArrayLike, y: ArrayLike, efficiency: float = 0.95, subsets: int = SUBSETS, seed: Seed = 0) -> Fit:
    """The bisquare MM-estimate, (3), as R's `lmrob` defines it. X is the whole design: no intercept is added."""
    return _regress(X, y, mm_estimator(efficiency), subsets, seed)


def s_regression(X: ArrayLike, y: ArrayLike, subsets: int = SUBSETS, seed: Seed = 0) -> Fit:
    """The bisquare S-estimate with a breakdown point of 50%, which MM starts from."""
    return _regress(X, y, S, subsets, seed)


def tau_regression(X: ArrayLike, y: ArrayLike, subsets: int = SUBSETS, seed: Seed = 0) -> Fit:
    """The τ-estimate with a breakdown point of 50% and an efficiency of 95%."""
    return _regress(X, y, TAU, subsets, seed)


def _regress(design: ArrayLike, response: ArrayLike, estimator: Estimator, subsets: int, seed: Seed) -> Fit:
    if not (isinstance(subsets, Integral) and 1 <= subsets <= MAX_SUBSETS):
        raise InputError(f"subsets must be a whole number from 1 to {MAX_SUBSETS:,}, not {subsets!r}.")
    problem = Problem.of(design, response)
    if estimator is TAU and len(problem.y) <= 2 * problem.x.shape[1]:
        raise InputError("τ needs more than twice as many rows as columns, or every exact fit has a scale of zero.")
    return fit_problem(problem, estimator, generator(seed), subsets)


def generator(seed: Seed) -> np.random.Generator:
    try:
        return np.random.default_rng(seed)
    except (TypeError, ValueError):
        raise InputError(f"The seed must be a whole number from 0 up, or a Generator, not {seed!r}.") from None


def fit_problem(problem: Problem, estimator: Estimator, rng: np.random.Generator, subsets: int = SUBSETS) -> Fit:
    candidates = problem.elemental_fits(subsets, rng)
    every_row = np.ones((1, len(problem.y)))
    searched = search(problem, estimator.search_loss, every_row, candidates)
    solution = refine(problem, estimator.final_loss, every_row, searched)
    return Fit(problem, estimator, candidates, searched[0], solution[0])


def search(problem: Problem, loss: Loss, counts: Floats, candidates: Floats) -> Floats:
    """(B, p + 4) Step 1, as fast-S and fast-τ do it, on each of B equally large resamples, given as counts (B, N)."""
    p = candidates.shape[1]
    goal = 0.5 * max(counts[0].sum() - (0 if loss.is_tau else p), 1)
    solutions = np.empty((len(counts), len(candidates), p + 4))
    solutions[:, :, :SCALE], solutions[:, :, SCALE:] = candidates, np.inf
    solutions = solutions.reshape(-1, p + 4)
    for steps, kept in _ROUNDS:
        _descend(problem, loss, counts, solutions, goal, steps)
        objectives = solutions[:, OBJECTIVE].reshape(len(counts), -1)
        best = objectives.argpartition(min(kept, len(candidates)) - 1)[:, :kept]
        if len(counts) > 1:
            best = best + np.arange(0, len(solutions), objectives.shape[1])[:, None]
        solutions = solutions.take(best.ravel(), axis=0)
    _descend(problem, loss, counts, solutions, goal, _MAX_STEPS)
    return solutions


def refine(problem: Problem, loss: Loss, counts: Floats, starts: Floats, steps: int = _MAX_STEPS) -> Floats:
    """(B, p + 4) Step 2: iterate (4) on each resample with the scale held, from one start or a start each."""
    solutions = np.empty((len(counts), starts.shape[-1]))
    solutions[:] = starts
    _descend(problem, loss, counts, solutions, 0.0, steps)
    return solutions


def _descend(problem: Problem, loss: Loss, counts: Floats, solutions: Floats, goal: float, steps: int) -> None:
    descend(problem.x, problem.starts, problem.y, counts, solutions, *loss, goal, steps, problem.tolerance)
