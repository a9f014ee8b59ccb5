"""The seven bootstraps. Each is a plan for drawing resamples and a way to estimate from one."""

from collections.abc import Callable
from numbers import Integral
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.errors import InputError
from engine.robust import resampling
from engine.robust.descent import CHANGE, SCALE
from engine.robust.regression import Fit, Seed, generator, refine, search

MAX_REPLICATES = 1_000_000
_BATCH_NUMBERS = 1_000_000  # bounds the memory that resamples and their starts take


class Replicates(NamedTuple):
    coef: Floats  # (B − singular, p)
    singular: int  # resamples whose weighted rows did not determine every coefficient


def from_original_fit(fit: Fit, counts: Floats) -> Floats:
    """Section 3.3, RSPB. Unlike the paper's Step 2 it holds the scale, which a bad resample would break."""
    return refine(fit.problem, fit.estimator.final_loss, counts, fit.solution)


def in_full(fit: Fit, counts: Floats) -> Floats:
    """The whole estimator again. The original sample's elemental fits serve every resample as starts."""
    searched = search(fit.problem, fit.estimator.search_loss, counts, fit.candidates)
    return refine(fit.problem, fit.estimator.final_loss, counts, searched)


def by_linear_correction(fit: Fit, counts: Floats) -> Floats:
    """FRB: one step of (4) and of the scale's equation, corrected by their derivative at the original fit."""
    s_loss, m_loss = fit.estimator
    if m_loss.is_tau:
        raise InputError("τ has no fast and robust bootstrap (FRB): choose another.")
    x, y = fit.problem.design, fit.problem.y
    coef, scale = fit.solution[:SCALE], fit.solution[SCALE]
    u, v = (y - x @ coef) / scale, (y - x @ fit.searched[:SCALE]) / scale
    t_u, t_v = np.minimum((u / m_loss.tuning) ** 2, 1), np.minimum((v / s_loss.tuning) ** 2, 1)
    weights, psi_slopes, rho = (1 - t_u) ** 2, (1 - t_u) * (1 - 5 * t_u), 1 - (1 - t_v) ** 3
    inverse = np.linalg.pinv((x.T * psi_slopes) @ x, hermitian=True)

    solutions = refine(fit.problem, m_loss, counts, fit.solution, steps=1)
    solutions[:, :SCALE] = coef + (solutions[:, :SCALE] - coef) @ (x.T * weights) @ x @ inverse
    if fit.scale > 0:
        scale_changes = scale * (counts @ rho - rho.sum()) / (6 * t_v * (1 - t_v) ** 2).sum()
        solutions[:, :SCALE] -= np.outer(scale_changes, inverse @ (x.T @ (psi_slopes * u)))
    return solutions


class Bootstrap(NamedTuple):
    plan: Callable[[Fit], resampling.Plan]
    estimate: Callable[[Fit, Floats], Floats]

    @property
    def refits(self) -> bool:
        """Too slow to follow a drag."""
        return self.estimate is in_full

    def replicate(self, fit: Fit, counts: Floats) -> Floats:
        """The coefficients from those resamples, given as counts (B, N), that are not singular."""
        solutions = self.estimate(fit, counts)
        return solutions[solutions[:, CHANGE] >= 0, :SCALE] @ fit.problem.basis


BOOTSTRAPS = {
    "rspb": Bootstrap(resampling.uniform, from_original_fit),
    "classical": Bootstrap(resampling.uniform, in_full),
    "stratified": Bootstrap(resampling.equal_strata, in_full),
    "stratified-improved": Bootstrap(resampling.breakdown_strata, in_full),
    "ifb": Bootstrap(resampling.by_influence, in_full),
    "ifb-improved": Bootstrap(resampling.by_influence_effective, in_full),
    "frb": Bootstrap(resampling.uniform, by_linear_correction),
}


def find_bootstrap(name: str) -> Bootstrap:
    if name not in BOOTSTRAPS:
        raise InputError(f"Unknown bootstrap {name!r}. Choose from: {', '.join(BOOTSTRAPS)}.")
    return BOOTSTRAPS[name]


def bootstrap(fit: Fit, method: str = "rspb", replicates: int = 500, seed: Seed = 0) -> Replicates:
    """Replicates of a robust regression's coefficients."""
    if not (isinstance(replicates, Integral) and 1 <= replicates <= MAX_REPLICATES):
        raise InputError(f"replicates must be a whole number from 1 to {MAX_REPLICATES:,}, not {replicates!r}.")
    chosen, rng = find_bootstrap(method), generator(seed)
    plan = chosen.plan(fit)
    batch = max(_BATCH_NUMBERS // (len(fit.problem.y) + len(fit.candidates) * len(fit.solution) * chosen.refits), 4)
    sizes = [min(batch, replicates - done) for done in range(0, replicates, batch)]
    coef = np.concatenate([chosen.replicate(fit, resampling.draw(plan, size, rng)) for size in sizes])
    return Replicates(coef, replicates - len(coef))
