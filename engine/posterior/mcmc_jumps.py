"""The per-range chain's long moves, made with the labels summed out. Each returns Hastings's correction, as a log."""

import math

import numpy as np

from engine.arrays import Floats, kernel
from engine.fast_math import decay
from engine.posterior.mcmc_draws import Stream, normal, pick, uniform
from engine.posterior.mcmc_moves import crossing, log_crossing_density, nominal_distance, pick_two
from engine.posterior.range_laplace import MAX_MODES, Modes, squared_distance
from engine.posterior.range_model import (
    CORE,
    MEAN,
    PRECISION,
    Pair,
    Problem,
    copy,
    distance_moments,
    log_position_prior,
)
from engine.posterior.range_newton import colour

LARGEST_FALL = 8.0  # nats of prior. Longer jumps seldom repay their cost; refusing them both ways keeps the chain exact


@kernel
def _log_proposal(modes: Modes, shares: Floats, state: Floats) -> float:
    """The density of the modes' Gaussians, mixed in these shares, up to a constant."""
    top, total = -np.inf, 0.0
    for slot in range(MAX_MODES):
        if shares[slot] > 0:
            term = modes.log_peaks[slot] - modes.log_masses[slot] - 0.5 * squared_distance(modes, slot, state)
            if term > top:
                top, total = term, total * math.exp(top - term) + shares[slot]
            elif term > top - 30:
                total += shares[slot] * math.exp(term - top)
    return top + math.log(total)


@kernel
def propose_mode(stream: Stream, modes: Modes, shares: Floats, state: Floats, proposal: Floats) -> float:
    """A fresh draw from a mode's Gaussian."""
    slot, rest = 0, uniform(stream)
    for candidate in range(MAX_MODES):
        if shares[candidate] > 0 and rest >= 0:
            slot, rest = candidate, rest - shares[candidate]
    for j in range(len(state)):
        proposal[j] = normal(stream)
    colour(modes.factors[slot], proposal)
    for j in range(len(state)):
        proposal[j] += modes.centres[slot, j]
    return _log_proposal(modes, shares, state) - _log_proposal(modes, shares, proposal)


@kernel
def _draw_distance(stream: Stream, problem: Problem, state: Floats, i: int) -> float:
    """One of link i's ranges, less an error of either class."""
    first, last, c = problem.starts[i], problem.starts[i + 1], pick(stream, 2)
    error = state[MEAN + c] + normal(stream) * math.exp(-0.5 * state[PRECISION + c])
    return problem.values[first + pick(stream, last - first)] - error


@kernel
def _distance_density(problem: Problem, state: Floats, roots: Pair, i: int, distance: float) -> float:
    """Of `_draw_distance`, up to a constant. `roots` are those of the two precisions."""
    first, last, total = problem.starts[i], problem.starts[i + 1], 0.0
    for n in range(np.uint64(first), np.uint64(last)):
        clear = roots[0] * (problem.values[n] - distance - state[MEAN])
        blocked = roots[1] * (problem.values[n] - distance - state[MEAN + 1])
        total += roots[0] * decay(0.5 * clear * clear) + roots[1] * decay(0.5 * blocked * blocked)
    return total / (last - first)


@kernel
def _roots(state: Floats) -> Pair:
    return math.exp(0.5 * state[PRECISION]), math.exp(0.5 * state[PRECISION + 1])


@kernel
def propose_slip(stream: Stream, problem: Problem, state: Floats, proposal: Floats) -> float:
    """One anchor slips along its line of sight, until a range of its own is typical of a class."""
    i, roots = pick(stream, len(problem.links)), _roots(state)
    mean, variance = distance_moments(problem.links, i, state[0], state[1])
    before, after = mean + math.sqrt(variance) * state[CORE + i], _draw_distance(stream, problem, state, i)
    copy(state, proposal)
    proposal[CORE + i] = (after - mean) / math.sqrt(variance)
    back = _distance_density(problem, state, roots, i, before)
    return math.log(back / _distance_density(problem, state, roots, i, after))


@kernel
def _log_crossing(problem: Problem, state: Floats, rings: Floats) -> float:
    roots = _roots(state)
    for i in range(len(rings)):
        distance = nominal_distance(problem.links, i, state[0], state[1])
        rings[i] = _distance_density(problem, state, roots, i, distance) / distance
    return log_crossing_density(problem.links, rings, state[0], state[1])


@kernel
def propose_crossing(stream: Stream, problem: Problem, state: Floats, proposal: Floats, rings: Floats) -> float:
    """The target goes to where the rings of two ranges cross. `rings` is scratch space."""
    i, j = pick_two(stream, len(problem.links))
    first, second = _draw_distance(stream, problem, state, i), _draw_distance(stream, problem, state, j)
    copy(state, proposal)
    proposal[0], proposal[1] = crossing(problem.links, i, first, j, second)
    fall = log_position_prior(problem, state[0], state[1]) - log_position_prior(problem, proposal[0], proposal[1])
    if not abs(fall) < LARGEST_FALL:  # or there is no crossing
        return -np.inf
    return _log_crossing(problem, state, rings) - _log_crossing(problem, proposal, rings)
