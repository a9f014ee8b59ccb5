"""The per-range posterior's gradient and information, and the step they give.

Given the core, the anchors' offsets are independent. So an information matrix H, and its triangular factor U with
H = UᵀU, fit in (7 + M, 8): row j holds its entries in the core's columns, then its diagonal at column min(j, 7).
"""

import math

import numpy as np

from engine.arrays import Floats, inner_kernel, kernel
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
    distance_moments,
)


@inner_kernel
def differentiate(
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
    # A range's score if blocked less its score if clear, for each channel parameter: quadratics in its error if clear.
    gap = state[MEAN + 1] - state[MEAN]
    scores = (
        (0.0, -p1, 0.0),
        (-p2 * gap, p2, 0.0),
        (-0.5, 0.0, 0.5 * p1),
        (0.5 - 0.5 * p2 * gap * gap, p2 * gap, -0.5 * p2),
        (1.0, 0.0, 0.0),
    )
    all0 = all1 = all2 = all3 = all4 = 0.0

    for i in range(len(links)):
        m0 = m1 = m2 = m3 = 0.0  # the errors' moments, weighted by the doubt about their labels
        for n in range(np.uint64(problem.starts[i]), np.uint64(problem.starts[i + 1])):
            doubt, e = observed * work[BLOCKED, n] * (1 - work[BLOCKED, n]), work[RESIDUAL, n] - state[MEAN]
            m0, m1, m2, m3 = m0 + doubt, m1 + doubt * e, m2 + doubt * e * e, m3 + doubt * e * e * e
            all4 += doubt * e * e * e * e
        all0, all1, all2, all3 = all0 + m0, all1 + m1, all2 + m2, all3 + m3
        lost = ((p2 - p1) * m1 - p2 * gap * m0, (p2 - p1) * m2 - p2 * gap * m1, (p2 - p1) * m3 - p2 * gap * m2)
        shared = (  # the information that the link's distance shares with each channel parameter
            p1 * sums[i, 0, 0] - _dot(scores[0], lost),
            p2 * sums[i, 1, 0] - _dot(scores[1], lost),
            -observed * p1 * sums[i, 0, 1] - _dot(scores[2], lost),
            -observed * p2 * sums[i, 1, 1] - _dot(scores[3], lost),
            -lost[0],
        )
        own, pull = shared[0] + shared[1], p1 * sums[i, 0, 1] + p2 * sums[i, 1, 1]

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
    for j in range(5):
        score = scores[j]
        lost = (_dot(score, (all0, all1, all2)), _dot(score, (all1, all2, all3)), _dot(score, (all2, all3, all4)))
        for k in range(j + 1):
            matrix[MEAN + j, MEAN + k] -= _dot(scores[k], lost)
    _differentiate_channel(problem, state, sums, observed, slope, matrix)


@kernel
def _dot(a: tuple[float, float, float], b: tuple[float, float, float]) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inner_kernel
def channel_sums(problem: Problem, state: Floats, sums: Floats, c: int) -> tuple[float, float, float]:
    """Class c's number of ranges; then the sum and the sum of squares of its errors, the prior's included."""
    shift = problem.means[c] - state[MEAN + c]
    count, total = 0.0, problem.mean_strength * shift
    scatter = problem.strengths[c] * problem.variances[c] + total * shift
    for i in range(len(sums)):
        count, total, scatter = count + sums[i, c, 0], total + sums[i, c, 1], scatter + sums[i, c, 2]
    return count, total, scatter


@inner_kernel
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
def solve(matrix: Floats, slope: Floats, held: np.int64) -> float:
    """H becomes U, and the gradient Newton's step. Returns the gain it predicts, or −1 unless H is positive.

    The first `held` unknowns stay as they are.
    """
    gain = 0.0
    for j in range(len(slope) - 1, held - 1, -1):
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
    for j in range(held):
        slope[j], matrix[j, j] = 0.0, 1.0
    colour(matrix, slope)
    return gain


@kernel
def log_root_determinant(factor: Floats) -> float:
    total, product = 0.0, 1.0
    for j in range(len(factor)):
        product *= factor[j, min(j, CORE)]
        if product > 1e100:
            total, product = total + math.log(product), 1.0
    return total + math.log(product)


@kernel
def colour(factor: Floats, vector: Floats) -> None:
    """Multiply by U⁻¹, which turns standard normals into a draw about the centre."""
    for j in range(len(vector)):
        width, value = min(j, CORE), vector[j]
        for k in range(width):
            value -= factor[j, k] * vector[k]
        vector[j] = value / factor[j, width]
