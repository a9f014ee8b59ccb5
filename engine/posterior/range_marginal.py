"""The position's marginal density round each mode, by nested Laplace approximation (Tierney and Kadane).

At a few places on two rings, all else is integrated out afresh. That corrects the mode's Gaussian, which is too narrow,
and shows whether any ellipse will do.
"""

import math

import numpy as np

from engine.arrays import Floats, inner_kernel, kernel
from engine.posterior.range_averages import Averages, add_draw, finish
from engine.posterior.range_laplace import MAX_MODES, Modes, heaviest, mode_shares
from engine.posterior.range_model import CORE, PRECISION, Problem, class_sums, log_density
from engine.posterior.range_newton import colour, differentiate, log_root_determinant, solve
from engine.posterior.range_search import is_clear

# The doubt about labels that the curvature counts. All of it makes the curvature vanish wherever one range is on the
# point of changing class, though the mass there does not grow.
OBSERVED = 0.75
SLIGHT_SHARE = 0.003  # lighter modes do not alter an ellipse
MAX_DIVERGENCE = 0.1  # nats, of the modes' Gaussians from their marginals, and from the one ellipse
CLOSE_ENOUGH = 0.15  # nats left to gain, which Newton's step predicts well; the area is then right to about 1%


def _cubature(spokes: int = 5) -> Floats:
    """Rows of x, y and weight for a standard normal: Gauss–Radau in r²/2, so exact to degree 8 along the radius."""
    nodes = [(0.0, 0.0, 1 / 3)]
    for sign in (-1, 1):
        radius, weight = (6 + sign * 12**0.5) ** 0.5, (2 - sign * 3**0.5) / (6 * spokes)
        angles = 2 * np.pi * (np.arange(spokes) + sign / 4) / spokes
        nodes += [(radius * np.cos(angle), radius * np.sin(angle), weight) for angle in angles]
    return np.array(nodes)


NODES = _cubature()


@inner_kernel
def _log_marginal(problem: Problem, state: Floats, work: Floats, sums: Floats, change: Floats, matrix: Floats) -> float:
    """Moves all but the position to its best, and integrates over it. NaN if that is far from Gaussian."""
    for _ in range(6):
        height = log_density(problem, state, work)
        class_sums(problem, state, work, sums)
        differentiate(problem, state, work, sums, OBSERVED, change, matrix)
        gain = solve(matrix, change, np.int64(2))
        if gain < 0:
            break
        for j in range(len(state)):
            state[j] += change[j]
        if gain < CLOSE_ENOUGH:
            return height + gain - log_root_determinant(matrix)
    return np.nan


@kernel
def _divergence(modes: Modes, slot: int, position: Floats, covariance: Floats) -> float:
    """Kullback and Leibler's, of a mode's Gaussian from the ellipse."""
    a, b, c = modes.factors[slot, 0, 0], modes.factors[slot, 1, 0], modes.factors[slot, 1, 1]
    dx, dy = position[0] - modes.centres[slot, 0], position[1] - modes.centres[slot, 1]
    xx, xy, yy = covariance[0, 0], covariance[0, 1], covariance[1, 1]
    trace = (a * a + b * b) * (xx + dx * dx) + 2 * b * c * (xy + dx * dy) + c * c * (yy + dy * dy)
    return 0.5 * (trace - 2 - math.log(a * a * c * c * (xx * yy - xy * xy)))


@kernel
def fit_ellipse(problem: Problem, modes: Modes, averages: Averages, covariance: Floats) -> bool:
    """Fills the averages and the position's covariance. False if an ellipse cannot be trusted."""
    size, shares, best = modes.centres.shape[1], mode_shares(modes, SLIGHT_SHARE), heaviest(modes)
    state, change, matrix = np.empty(size), np.empty(size), np.empty((size, CORE + 1))
    work, sums = np.empty((2, len(problem.values))), np.empty((len(problem.links), 2, 3))
    total = misfit = x = y = xx = xy = yy = 0.0
    for slot in range(MAX_MODES):
        if not shares[slot] > 0:
            continue
        centre, factor, mass, mean_log, drift = modes.centres[slot], modes.factors[slot], 0.0, 0.0, (0.0, 0.0)
        base = modes.log_masses[best] + math.log(factor[0, 0] * factor[1, 1])
        for node in range(len(NODES)):
            depth = 0.5 * (NODES[node, 0] * NODES[node, 0] + NODES[node, 1] * NODES[node, 1])
            for j in range(size):
                state[j] = NODES[node, j] if j < 2 else 0.0
            colour(factor, state)
            for j in range(size):
                state[j] += centre[j]
            # The precisions fall as the fit worsens, about as they did at the last node: that saves a step.
            linear = state[PRECISION], state[PRECISION + 1]
            state[PRECISION], state[PRECISION + 1] = linear[0] + depth * drift[0], linear[1] + depth * drift[1]
            log_ratio = _log_marginal(problem, state, work, sums, change, matrix) - base + depth
            if math.isnan(log_ratio):
                return False
            if node:
                drift = (state[PRECISION] - linear[0]) / depth, (state[PRECISION + 1] - linear[1]) / depth
            weight = NODES[node, 2] * math.exp(log_ratio)
            mass, mean_log = mass + weight, mean_log + NODES[node, 2] * log_ratio
            dx, dy = state[0] - modes.centres[best, 0], state[1] - modes.centres[best, 1]
            x, y = x + weight * dx, y + weight * dy
            xx, xy, yy = xx + weight * dx * dx, xy + weight * dx * dy, yy + weight * dy * dy
            add_draw(averages, state, work, weight)
        total, misfit = total + mass, misfit + mass * (math.log(mass) - mean_log)

    finish(problem, averages, total)
    x, y = x / total, y / total
    xx, xy, yy = xx / total - x * x, xy / total - x * y, yy / total - y * y
    covariance[0, 0], covariance[0, 1], covariance[1, 0], covariance[1, 1] = xx, xy, xy, yy
    scatter = 0.0
    for slot in range(MAX_MODES):
        if shares[slot] > 0:
            scatter += shares[slot] * _divergence(modes, slot, averages.state, covariance)
    is_gaussian = misfit / total < MAX_DIVERGENCE and scatter < MAX_DIVERGENCE
    return is_gaussian and is_clear(problem, averages.state[0], averages.state[1], xx + yy)
