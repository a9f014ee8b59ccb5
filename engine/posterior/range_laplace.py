"""Climb to a mode of the per-range posterior, and fit a Gaussian there.

Given the core, the anchors' offsets are independent. So an information matrix H, and its triangular factor U with
H = UᵀU, fit in (7 + M, 8): row j holds its entries in the core's columns, then its diagonal at column min(j, 7).
"""

import math
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, kernel
from engine.posterior.range_model import (
    BLOCKED,
    CORE,
    MEAN,
    ODDS,
    PRECISION,
    RESIDUAL,
    Problem,
    X,
    Y,
    class_sums,
    copy,
    distance_moments,
    log_density,
)

MAX_MODES = 12
MAX_STEPS = 40
EM_STEPS = 2  # before Newton's are tried
HOPELESS = 12.0  # a mode this far below the best, in log mass, is dropped


class Modes(NamedTuple):
    """Gaussians over states. The slot after the last is where `climb` works."""

    centres: Floats  # (MAX_MODES + 1, 7 + M)
    factors: Floats  # (MAX_MODES + 1, 7 + M, 8)
    log_peaks: Floats  # (MAX_MODES,) the posterior's density at the centre
    log_masses: Floats  # (MAX_MODES,) −inf in an empty slot


def no_modes(problem: Problem) -> Modes:
    size = CORE + len(problem.links)
    heights = np.empty((2, MAX_MODES))
    heights.fill(-np.inf)
    return Modes(np.empty((MAX_MODES + 1, size)), np.empty((MAX_MODES + 1, size, CORE + 1)), heights[0], heights[1])


@kernel
def _differentiate(
    problem: Problem, state: Floats, work: Floats, sums: Floats, observed: float, slope: Floats, matrix: Floats
) -> None:
    """The gradient, and the information: EM's if `observed` is 0, the observed one (by Louis's identity) if it is 1."""
    links = problem.links
    for j in range(CORE):
        slope[j] = 0.0
        for k in range(CORE + 1):
            matrix[j, k] = 0.0
    matrix[0, 0], matrix[1, 0], matrix[1, 1] = problem.prior_precision
    dx, dy = state[0] - problem.prior_mean[0], state[1] - problem.prior_mean[1]
    slope[0], slope[1] = -matrix[0, 0] * dx - matrix[1, 0] * dy, -matrix[1, 0] * dx - matrix[1, 1] * dy
    p1, p2 = math.exp(state[PRECISION]), math.exp(state[PRECISION + 1])

    for i in range(len(links)):
        # `with_…` is the information that the link's distance shares with each of the channel's five parameters.
        with_mean1, with_mean2 = p1 * sums[i, 0, 0], p2 * sums[i, 1, 0]
        with_precision1, with_precision2 = -observed * p1 * sums[i, 0, 1], -observed * p2 * sums[i, 1, 1]
        with_odds = 0.0
        for n in range(problem.starts[i], problem.starts[i + 1]):
            doubt = observed * work[BLOCKED, n] * (1 - work[BLOCKED, n])
            if doubt > 1e-6:
                e1, e2 = work[RESIDUAL, n] - state[MEAN], work[RESIDUAL, n] - state[MEAN + 1]
                gap = (-p1 * e1, p2 * e2, 0.5 * (p1 * e1 * e1 - 1), 0.5 * (1 - p2 * e2 * e2), 1.0)  # between scores
                for j in range(5):
                    for k in range(5):
                        matrix[MEAN + j, MEAN + k] -= doubt * gap[j] * gap[k]
                lost = doubt * (gap[0] + gap[1])
                with_mean1, with_mean2 = with_mean1 - lost * gap[0], with_mean2 - lost * gap[1]
                with_precision1, with_precision2 = with_precision1 - lost * gap[2], with_precision2 - lost * gap[3]
                with_odds -= lost
        shared = (with_mean1, with_mean2, with_precision1, with_precision2, with_odds)
        own, pull = with_mean1 + with_mean2, p1 * sums[i, 0, 1] + p2 * sums[i, 1, 1]

        distance, variance = distance_moments(links, i, state[0], state[1])
        ux, uy, spread = (state[0] - links[i, X]) / distance, (state[1] - links[i, Y]) / distance, math.sqrt(variance)
        bend, row = observed * pull / distance, CORE + i
        slope[0] += pull * ux
        slope[1] += pull * uy
        slope[row] = pull * spread - state[row]
        matrix[0, 0] += (own + bend) * ux * ux - bend
        matrix[1, 0] += (own + bend) * ux * uy
        matrix[1, 1] += (own + bend) * uy * uy - bend
        matrix[row, 0], matrix[row, 1], matrix[row, CORE] = own * spread * ux, own * spread * uy, 1 + own * variance
        for j in range(5):
            matrix[MEAN + j, 0] += shared[j] * ux
            matrix[MEAN + j, 1] += shared[j] * uy
            matrix[row, MEAN + j] = shared[j] * spread
    _differentiate_channel(problem, state, sums, observed, slope, matrix)


@kernel
def channel_sums(problem: Problem, state: Floats, sums: Floats, c: int) -> tuple[float, float, float]:
    """Class c's number of ranges; then the sum and the sum of squares of its errors, the prior's included."""
    shift = problem.means[c] - state[MEAN + c]
    count, total = 0.0, problem.mean_strength * shift
    scatter = problem.strengths[c] * problem.variances[c] + total * shift
    for i in range(len(sums)):
        count, total, scatter = count + sums[i, c, 0], total + sums[i, c, 1], scatter + sums[i, c, 2]
    return count, total, scatter


@kernel
def _differentiate_channel(
    problem: Problem, state: Floats, sums: Floats, observed: float, slope: Floats, matrix: Floats
) -> None:
    count = 0.0
    for c in range(2):
        count, total, scatter = channel_sums(problem, state, sums, c)
        precision = math.exp(state[PRECISION + c])
        shape, rate = 0.5 * (count + problem.strengths[c] + 1), 0.5 * precision * scatter
        slope[MEAN + c], slope[PRECISION + c] = precision * total, shape - rate
        matrix[MEAN + c, MEAN + c] += precision * (count + problem.mean_strength)
        matrix[PRECISION + c, MEAN + c] -= observed * precision * total
        matrix[PRECISION + c, PRECISION + c] += math.sqrt(shape * rate)  # equal at a mode; steadier away from one
    everything = len(problem.values) + problem.counts[0] + problem.counts[1]
    share, wanted = 1 / (1 + math.exp(-state[ODDS])), (count + problem.counts[1]) / everything
    slope[ODDS] = everything * (wanted - share)
    matrix[ODDS, ODDS] += everything * max(share * (1 - share), wanted * (1 - wanted))


@kernel
def _solve(matrix: Floats, slope: Floats) -> float:
    """H becomes U, and the gradient Newton's step. Returns the gain it predicts, or −1 unless H is positive."""
    gain = 0.0
    for j in range(len(slope) - 1, -1, -1):
        width = min(j, CORE)
        if not matrix[j, width] > 0:
            return -1.0
        matrix[j, width] = math.sqrt(matrix[j, width])
        inverse = 1 / matrix[j, width]
        slope[j] *= inverse
        gain += 0.5 * slope[j] * slope[j]
        for k in range(width):
            matrix[j, k] *= inverse
            slope[k] -= matrix[j, k] * slope[j]
            for m in range(k + 1):
                matrix[k, m] -= matrix[j, k] * matrix[j, m]
    colour(matrix, slope)
    return gain


@kernel
def colour(factor: Floats, vector: Floats) -> None:
    """Multiply by U⁻¹, which turns standard normals into a draw about the centre."""
    for j in range(len(vector)):
        width, value = min(j, CORE), vector[j]
        for k in range(width):
            value -= factor[j, k] * vector[k]
        vector[j] = value / factor[j, width]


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
def climb(problem: Problem, modes: Modes, work: Floats) -> None:
    """From the state in the working slot, by EM's steps and then Newton's. Keeps the mode if it is new and matters."""
    state, factor = modes.centres[MAX_MODES], modes.factors[MAX_MODES]
    step, sums = np.empty(len(state)), np.empty((len(problem.links), 2, 3))
    height, best = log_density(problem, state, work), -np.inf
    for slot in range(MAX_MODES):
        best = max(best, modes.log_peaks[slot])
    for iteration in range(MAX_STEPS):
        class_sums(problem, state, work, sums)
        observed, gain = (1.0 if iteration >= EM_STEPS else 0.0), -1.0
        while gain < 0:
            if observed < 0:
                return
            _differentiate(problem, state, work, sums, observed, step, factor)
            gain = _solve(factor, step)
            observed -= 0.5
        if iteration >= EM_STEPS and gain < (0.02 if observed > 0 else 0.002):
            break
        if iteration > EM_STEPS and height + 20 * gain < best - 2 * HOPELESS:
            return
        before, length = height, 1.0
        for attempt in range(8):
            for j in range(len(state)):
                state[j] += (-length if attempt else length) * step[j]
            height = log_density(problem, state, work)
            if height > before:
                break
            length *= 0.5
        for slot in range(MAX_MODES):
            if modes.log_masses[slot] > -np.inf and squared_distance(modes, slot, state) < 1.0:
                return
        if not height > before:
            break
    _keep(modes, height)


@kernel
def _keep(modes: Modes, height: float) -> None:
    """The working slot takes the place of the lightest mode."""
    mass, lightest = height, 0
    for j in range(modes.centres.shape[1]):
        mass -= math.log(modes.factors[MAX_MODES, j, min(j, CORE)])
    for slot in range(MAX_MODES):
        if modes.log_masses[slot] < modes.log_masses[lightest]:
            lightest = slot
    if mass > modes.log_masses[lightest]:
        modes.log_peaks[lightest], modes.log_masses[lightest] = height, mass
        copy(modes.centres[MAX_MODES], modes.centres[lightest])
        for j in range(modes.centres.shape[1]):
            copy(modes.factors[MAX_MODES, j], modes.factors[lightest, j])


@kernel
def mode_shares(modes: Modes) -> Floats:
    """(MAX_MODES,) of the posterior, by Laplace's approximation. NaN if there is no mode."""
    shares, best, total = np.empty(MAX_MODES), -np.inf, 0.0
    for slot in range(MAX_MODES):
        best = max(best, modes.log_masses[slot])
    for slot in range(MAX_MODES):
        shares[slot] = 0.0 if modes.log_masses[slot] < best - HOPELESS else math.exp(modes.log_masses[slot] - best)
        total += shares[slot]
    for slot in range(MAX_MODES):
        shares[slot] /= total
    return shares
