"""Climb to a mode of the per-range posterior, and fit a Gaussian there."""

import math
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, inner_kernel, kernel
from engine.posterior.range_model import (
    CORE,
    Problem,
    class_sums,
    copy,
    log_density,
)
from engine.posterior.range_newton import differentiate, log_root_determinant, solve

MAX_MODES = 12
MAX_STEPS = 50
EM_STEPS = 2  # before Newton's are tried
HOPELESS = 16.0  # a climb that cannot end within this many nats of the best peak is abandoned
_EMPTY = np.full(MAX_MODES, -np.inf)


class Modes(NamedTuple):
    """Gaussians over states. Slots fill from the first."""

    centres: Floats  # (MAX_MODES, 7 + M)
    factors: Floats  # (MAX_MODES, 7 + M, 8) as `range_newton` lays them out
    log_peaks: Floats  # (MAX_MODES,) the posterior's density at the centre
    log_masses: Floats  # (MAX_MODES,) −inf in an empty slot


def no_modes(problem: Problem) -> Modes:
    size = CORE + len(problem.links)
    return Modes(np.empty((MAX_MODES, size)), np.empty((MAX_MODES, size, CORE + 1)), _EMPTY.copy(), _EMPTY.copy())


@kernel
def squared_distance(modes: Modes, slot: int, state: Floats) -> float:
    """Mahalanobis's, from a mode."""
    centres, factors, total = modes.centres, modes.factors, 0.0
    for j in range(len(state)):
        width = min(j, CORE)
        value = factors[slot, j, width] * (state[j] - centres[slot, j])
        for k in range(width):
            value += factors[slot, j, k] * (state[k] - centres[slot, k])
        total += value * value
    return total


@kernel
def climb(problem: Problem, starts: Floats, modes: Modes) -> None:
    """From each start, by EM's steps and then Newton's. Keeps the modes that are new and matter."""
    work, sums = np.empty((2, len(problem.values))), np.empty((len(problem.links), 2, 3))
    change, factor = np.empty(starts.shape[1]), np.empty((starts.shape[1], CORE + 1))
    for start in range(len(starts)):
        state, height, gain, length = starts[start], -np.inf, 0.0, 0.0
        for iteration in range(MAX_STEPS):
            reached = log_density(problem, state, work)
            if not reached > height:  # the step was too long: take half of it back
                length *= 0.5
                _move(state, change, -length)
                if length < 0.01:
                    break
                continue
            height = reached
            if _is_known(modes, state, height + 20 * gain if iteration > EM_STEPS else np.inf):
                height = -np.inf
                break
            class_sums(problem, state, work, sums)
            observed, gain = (1.5 if iteration >= EM_STEPS else 0.5), -1.0
            while gain < 0 and observed > 0:
                observed -= 0.5
                differentiate(problem, state, work, sums, observed, change, factor)
                gain = solve(factor, change, np.int64(0))
            if gain < 0 or (iteration >= EM_STEPS and gain < (0.02 if observed == 1 else 0.002)):
                break
            length = 1.0
            _move(state, change, length)
        if height > -np.inf and gain >= 0:
            _keep(modes, state, factor, height)


@kernel
def _move(state: Floats, change: Floats, length: float) -> None:
    for j in range(len(state)):
        state[j] += length * change[j]


@inner_kernel
def _is_known(modes: Modes, state: Floats, hope: float) -> bool:
    """Whether a climb is about to end at a mode already found, or far below one though it may reach `hope`."""
    for slot in range(MAX_MODES):
        if modes.log_masses[slot] == -np.inf:
            break
        if hope < modes.log_peaks[slot] - HOPELESS or squared_distance(modes, slot, state) < 1.0:
            return True
    return False


@inner_kernel
def _keep(modes: Modes, state: Floats, factor: Floats, height: float) -> None:
    """In the place of the lightest mode."""
    mass, lightest = height - log_root_determinant(factor), 0
    for slot in range(MAX_MODES):
        if modes.log_masses[slot] < modes.log_masses[lightest]:
            lightest = slot
    if mass > modes.log_masses[lightest]:
        modes.log_peaks[lightest], modes.log_masses[lightest] = height, mass
        copy(state, modes.centres[lightest])
        for j in range(len(state)):
            copy(factor[j], modes.factors[lightest, j])


@kernel
def heaviest(modes: Modes) -> int:
    best = 0
    for slot in range(MAX_MODES):
        best = slot if modes.log_masses[slot] > modes.log_masses[best] else best
    return best


@kernel
def mode_shares(modes: Modes, slight: float) -> Floats:
    """(MAX_MODES,) of the posterior, by Laplace's approximation, without modes `slight` beside the best."""
    shares, best, total = np.empty(MAX_MODES), modes.log_masses[heaviest(modes)], 0.0
    for slot in range(MAX_MODES):
        shares[slot] = (
            math.exp(modes.log_masses[slot] - best) if modes.log_masses[slot] > best + math.log(slight) else 0.0
        )
        total += shares[slot]
    for slot in range(MAX_MODES):
        shares[slot] /= total
    return shares
