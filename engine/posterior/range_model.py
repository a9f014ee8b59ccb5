"""The density of the VBL paper's model, (1) to (6), with the labels summed out.

An anchor's error reaches the ranges only through its distance, so each anchor has one unknown: how many standard
deviations its true distance lies from the expected one. Here that is Gaussian; `mcmc_anchors` makes it exact.
A state is (x, y, μ₁, μ₂, ln Λ₁, ln Λ₂, logit α₂), the core, followed by those M offsets.
"""

import math
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Ints, inner_kernel, kernel
from engine.assumptions import Assumptions
from engine.estimate import Estimate
from engine.fast_math import decay
from engine.ranges import Ranges

MEAN, PRECISION, ODDS, CORE = 2, 4, 6, 7  # places in a state
RESIDUAL, BLOCKED = 0, 1  # rows of the (2, N) work array
X, Y, HEIGHT_SQUARED, XX, XY, YY = range(6)  # columns of `Problem.links`

Pair = tuple[float, float]


class Problem(NamedTuple):
    """One fix and its priors, as kernels take them. Only anchors with ranges are links. Pairs are (clear, blocked)."""

    links: Floats  # (M, 6)
    starts: Ints  # (M + 1,)
    values: Floats  # (N,)
    prior_mean: Pair
    prior_precision: tuple[float, float, float]  # xx, xy, yy; zero without a prior
    means: Pair  # m̄
    variances: Pair  # δ²
    strengths: Pair  # v̄
    counts: Pair  # λ̄
    mean_strength: float  # β̄
    can_block: bool


def improper_posterior(ranges: Ranges, assumptions: Assumptions) -> Estimate | None:
    """The refusal, if the ranges and the prior together are too little to place the target."""
    if not len(ranges.values):
        return Estimate.failure("No anchor has a range.", "too-few-anchors")
    if assumptions.prior is None and np.count_nonzero(ranges.counts) < 3:
        return Estimate.failure("Without a prior on the target, three anchors must have ranges.", "too-few-anchors")
    return None


def pose(ranges: Ranges, assumptions: Assumptions) -> Problem:
    channel, prior = assumptions.channel, assumptions.prior
    if prior is None:
        (x, y), precision = ranges.anchors[ranges.counts > 0].mean(axis=0).tolist(), (0.0, 0.0, 0.0)
    else:
        (x, y), ((xx, xy), (_, yy)) = prior.mean.tolist(), prior.covariance.tolist()
        determinant = xx * yy - xy * xy
        precision = (yy / determinant, -xy / determinant, xx / determinant)
    can_block = channel.nlos_ratio > 0
    clear, blocked = channel.label_counts if can_block else (1e15, 1e3)  # pins an unused α₂ next to zero
    return Problem(
        *_heard_links(ranges.anchors, ranges.heights, ranges.covariances, ranges.starts),
        ranges.values,
        (float(x), float(y)),
        precision,
        (float(channel.los_mean), float(channel.nlos_mean)),
        (float(channel.los_std) ** 2, float(channel.nlos_std) ** 2),
        (float(channel.los_strength), float(channel.nlos_strength)),
        (float(clear), float(blocked)),
        float(channel.mean_strength),
        can_block,
    )


@kernel
def _heard_links(anchors: Floats, heights: Floats, covariances: Floats, starts: Ints) -> tuple[Floats, Ints]:
    links, ends, i = np.empty((len(anchors), 6)), np.empty(len(starts), np.int64), 0
    ends[0] = 0
    for a in range(len(anchors)):
        links[i, X], links[i, Y], links[i, HEIGHT_SQUARED] = anchors[a, 0], anchors[a, 1], heights[a] * heights[a]
        links[i, XX], links[i, XY], links[i, YY] = covariances[a, 0, 0], covariances[a, 0, 1], covariances[a, 1, 1]
        ends[i + 1] = starts[a + 1]
        i += starts[a + 1] > starts[a]
    return links[:i], ends[: i + 1]


def with_silent_anchors(estimate: Estimate, ranges: Ranges, ratio: float) -> Estimate:
    """An estimate of the links, told of every anchor. One without ranges stays put, and is blocked as any is."""
    if estimate.link_nlos is None or len(estimate.link_nlos) == len(ranges.anchors):
        return estimate
    heard, link_nlos = ranges.counts > 0, np.full(len(ranges.anchors), float(ratio))
    link_nlos[heard] = estimate.link_nlos
    if estimate.anchors is None:
        return estimate._replace(link_nlos=link_nlos)
    anchors = ranges.anchors.copy()
    anchors[heard] = estimate.anchors
    return estimate._replace(link_nlos=link_nlos, anchors=anchors)


@kernel
def distance_moments(links: Floats, i: int, x: float, y: float) -> Pair:
    """The mean and variance of the distance to an uncertain anchor, from the exact moments of its square."""
    dx, dy = x - links[i, X], y - links[i, Y]
    xx, xy, yy = links[i, XX], links[i, XY], links[i, YY]
    square = dx * dx + dy * dy + links[i, HEIGHT_SQUARED] + xx + yy + 1e-30
    variance = (xx * dx * dx + 2 * xy * dx * dy + yy * dy * dy + 0.5 * (xx * xx + yy * yy) + xy * xy) / square
    return math.sqrt(square - variance), max(variance, 0.0)


@kernel
def has_loose_anchor(problem: Problem) -> bool:
    """Whether an anchor's error exceeds the noise, so that its ranges may pass for either class at any position."""
    largest = 0.0
    for i in range(len(problem.links)):
        largest = max(largest, problem.links[i, XX] + problem.links[i, YY])
    return largest > 2 * min(problem.variances[0], problem.variances[1])


@kernel
def has_few_clear(problem: Problem) -> bool:
    """Whether a link may well have no clear range. The posterior may then peak wherever two ranges' rings cross."""
    return len(problem.values) * (1 - nominal_ratio(problem)) < 3 * len(problem.links) and problem.can_block


@kernel
def nominal_ratio(problem: Problem) -> float:
    return problem.counts[1] / (problem.counts[0] + problem.counts[1])


@kernel
def link_means(problem: Problem) -> tuple[Floats, float, float]:
    """Each link's mean range; the sum of squares about those means, and its degrees of freedom."""
    means, scatter, freedom = np.empty(len(problem.links)), 0.0, 0.0
    for i in range(len(means)):
        first, last, total = problem.starts[i], problem.starts[i + 1], 0.0
        for n in range(first, last):
            total += problem.values[n]
        means[i] = total / (last - first)
        for n in range(first, last):
            scatter += (problem.values[n] - means[i]) * (problem.values[n] - means[i])
        freedom += last - first - 1
    return means, scatter, freedom


@kernel
def log_position_prior(problem: Problem, x: float, y: float) -> float:
    dx, dy = x - problem.prior_mean[0], y - problem.prior_mean[1]
    xx, xy, yy = problem.prior_precision
    return -0.5 * (xx * dx * dx + 2 * xy * dx * dy + yy * dy * dy)


@inner_kernel
def log_density(problem: Problem, state: Floats, work: Floats) -> float:
    """Up to a constant. Leaves in `work` each range's excess over its distance, and its chance of being blocked."""
    links, starts, values = problem.links, problem.starts, problem.values
    total = log_position_prior(problem, state[0], state[1])
    for i in range(len(links)):
        mean, variance = distance_moments(links, i, state[0], state[1])
        distance = mean + math.sqrt(variance) * state[CORE + i]
        total -= 0.5 * state[CORE + i] * state[CORE + i]
        for n in range(np.uint64(starts[i]), np.uint64(starts[i + 1])):
            work[RESIDUAL, n] = values[n] - distance

    halves = 0.5 * math.exp(state[PRECISION]), 0.5 * math.exp(state[PRECISION + 1])
    log_clear = -math.log1p(math.exp(state[ODDS]))
    total += problem.counts[0] * log_clear + problem.counts[1] * (log_clear + state[ODDS])  # (5)
    for c in range(2):  # (6)
        shift = state[MEAN + c] - problem.means[c]
        scatter = problem.strengths[c] * problem.variances[c] + problem.mean_strength * shift * shift
        total += 0.5 * (problem.strengths[c] + 1) * state[PRECISION + c] - halves[c] * scatter

    clear_mean, blocked_mean = state[MEAN], state[MEAN + 1]
    clear_peak = log_clear + 0.5 * state[PRECISION]
    blocked_peak = log_clear + state[ODDS] + 0.5 * state[PRECISION + 1] if problem.can_block else -1e300
    for first in range(0, len(values), 1000):  # (2), with one logarithm for as many factors as cannot overflow
        product = 1.0
        for n in range(np.uint64(first), np.uint64(min(first + 1000, len(values)))):
            as_clear, as_blocked = work[RESIDUAL, n] - clear_mean, work[RESIDUAL, n] - blocked_mean
            clear = clear_peak - halves[0] * as_clear * as_clear
            blocked = blocked_peak - halves[1] * as_blocked * as_blocked
            lesser = decay(abs(clear - blocked))
            total += clear if clear > blocked else blocked
            product *= 1 + lesser
            work[BLOCKED, n] = (lesser if clear > blocked else 1.0) / (1 + lesser)
        total += math.log(product)
    return total


@kernel
def class_sums(problem: Problem, state: Floats, work: Floats, sums: Floats) -> None:
    """Fills (M, 2, 3): per link and class, the count, sum and sum of squares of the errors about the class's mean."""
    for i in range(len(problem.links)):
        n1 = s1 = q1 = n2 = s2 = q2 = 0.0
        for n in range(np.uint64(problem.starts[i]), np.uint64(problem.starts[i + 1])):
            blocked = work[BLOCKED, n]
            e1, e2 = work[RESIDUAL, n] - state[MEAN], work[RESIDUAL, n] - state[MEAN + 1]
            n1, s1, q1 = n1 + (1 - blocked), s1 + (1 - blocked) * e1, q1 + (1 - blocked) * e1 * e1
            n2, s2, q2 = n2 + blocked, s2 + blocked * e2, q2 + blocked * e2 * e2
        sums[i, 0, 0], sums[i, 0, 1], sums[i, 0, 2] = n1, s1, q1
        sums[i, 1, 0], sums[i, 1, 1], sums[i, 1, 2] = n2, s2, q2


@kernel
def copy(source: Floats, target: Floats) -> None:
    for j in range(len(source)):
        target[j] = source[j]
