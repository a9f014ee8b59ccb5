"""A Markov chain over the per-link model: the position, the clear spread and the NLOS ratio.

Its posterior has needles where clear links' rings cross, so one move proposes such crossings directly.
"""

import math

import numpy as np

from engine.arrays import Floats, kernel
from engine.posterior.link_density import log_blocked_density, log_clear_density
from engine.posterior.mcmc_anchors import exact_weight
from engine.posterior.mcmc_draws import Stream, accepts, log_gamma_draw, normal, uniform
from engine.posterior.mcmc_moves import crossing, log_crossing_density, nominal_distance, pick_two, propose_position
from engine.posterior.range_model import (
    XX,
    YY,
    Pair,
    Problem,
    distance_moments,
    link_means,
    log_position_prior,
    nominal_ratio,
)

STARTS = 200  # crossings, of which the chain begins at the best
BURN_IN = 60
POSITION_STEPS = 4  # to a sample, besides one crossing
# Columns of the table of links: `WIDTH` is that of a proposed ring.
MEAN_RANGE, COUNT, WIDTH = range(3)


@kernel
def _log_density(problem: Problem, table: Floats, x: float, y: float, noise: float, ratio: float, out: Floats) -> float:
    """Given a range's variance and the ratio. Leaves each link's chance of being blocked in `out`."""
    total, log_clear, log_blocked = log_position_prior(problem, x, y), math.log1p(-ratio), math.log(ratio)
    for i in range(len(table)):
        mean, variance = distance_moments(problem.links, i, x, y)
        error, std = table[i, MEAN_RANGE] - mean, math.sqrt(variance + noise / table[i, COUNT])
        clear = log_clear + log_clear_density(error, std)
        blocked = log_blocked + log_blocked_density(error, std, problem.means[1])
        lesser = math.exp(-abs(clear - blocked))
        total += max(clear, blocked) + math.log1p(lesser)
        out[i] = (lesser if clear > blocked else 1.0) / (1 + lesser)
    return total


@kernel
def _draw_distance(stream: Stream, problem: Problem, table: Floats, i: int, ratio: float) -> float:
    if uniform(stream) < ratio:
        return table[i, MEAN_RANGE] + problem.means[1] * math.log(uniform(stream))
    return table[i, MEAN_RANGE] + table[i, WIDTH] * normal(stream)


@kernel
def _propose_crossing(stream: Stream, problem: Problem, table: Floats, ratio: float) -> Pair:
    i, j = pick_two(stream, len(table))
    first, second = _draw_distance(stream, problem, table, i, ratio), _draw_distance(stream, problem, table, j, ratio)
    return crossing(problem.links, i, first, j, second)


@kernel
def _log_crossing(problem: Problem, table: Floats, ratio: float, x: float, y: float, rings: Floats) -> float:
    """The density of `_propose_crossing`."""
    for i in range(len(table)):
        distance = nominal_distance(problem.links, i, x, y)
        error = table[i, MEAN_RANGE] - distance
        blocked = math.exp(-error / problem.means[1]) / problem.means[1] if error > 0 else 0.0
        rings[i] = ((1 - ratio) * math.exp(log_clear_density(error, table[i, WIDTH])) + ratio * blocked) / distance
    return log_crossing_density(problem.links, rings, x, y)


@kernel
def _positive_normal(stream: Stream, mean: float) -> float:
    """A draw from N(mean, 1) cut off at zero; in the tail, by Robert's exponential rejection."""
    rate = 0.5 * (math.sqrt(mean * mean + 4) - mean)
    while mean < 0:
        draw = -math.log(uniform(stream)) / rate
        if accepts(stream, -0.5 * (draw - 1 / rate) * (draw - 1 / rate)):
            return draw
    while True:
        draw = mean + normal(stream)
        if not draw < 0:
            return draw


@kernel
def _draw_links(
    stream: Stream, problem: Problem, table: Floats, x: float, y: float, noise: float, blocked: Floats
) -> Pair:
    """Draws each link's label and true distance. Returns how many are blocked, and the sample's exact weight."""
    count, weight = 0.0, 1.0
    for i in range(len(table)):
        mean, variance = distance_moments(problem.links, i, x, y)
        error, own = table[i, MEAN_RANGE] - mean, noise / table[i, COUNT]
        std = math.sqrt(variance + own)
        if uniform(stream) < blocked[i]:
            count, error = count + 1, error - std * _positive_normal(stream, error / std - std / problem.means[1])
        offset = (error * math.sqrt(variance) / std + math.sqrt(own) * normal(stream)) / std
        weight *= exact_weight(stream, problem.links, i, x, y, offset)
    return count, weight


@kernel
def run_link_chain(problem: Problem, stream: Stream, samples: Floats, weights: Floats, link_nlos: Floats) -> None:
    """Fills the samples and their weights, and adds weighted chances to `link_nlos`."""
    links, (means, scatter, freedom) = problem.links, link_means(problem)
    # The repeats' scatter about their mean tells of the clear spread alone.
    shape, rate = 0.5 * (problem.strengths[0] + freedom), 0.5 * (problem.strengths[0] * problem.variances[0] + scatter)
    noise, nominal = rate / shape, nominal_ratio(problem) * problem.can_block
    table, scale = np.empty((len(links), 3)), np.inf
    for i in range(len(links)):
        table[i, MEAN_RANGE], table[i, COUNT] = means[i] - problem.means[0], problem.starts[i + 1] - problem.starts[i]
        table[i, WIDTH] = math.sqrt(0.5 * (links[i, XX] + links[i, YY]) + noise / table[i, COUNT])
        scale = min(scale, table[i, WIDTH], 1 / math.sqrt(problem.prior_precision[0] + problem.prior_precision[2]))

    blocked, spare, history = np.empty(len(links)), np.empty(len(links)), np.empty((BURN_IN + len(samples), 2))
    (x, y), ratio = problem.prior_mean, nominal
    height = _log_density(problem, table, x, y, noise, ratio, blocked)
    for _ in range(STARTS):
        new_x, new_y = _propose_crossing(stream, problem, table, nominal)
        proposed = _log_density(problem, table, new_x, new_y, noise, ratio, spare)
        if proposed > height:
            x, y, height = new_x, new_y, proposed

    for sweep in range(len(history)):
        height = _log_density(problem, table, x, y, noise, ratio, blocked)
        for move in range(POSITION_STEPS + 2):
            new_x, new_y, new_noise, correction = x, y, noise, 0.0
            if move == 0:
                new_noise = rate * math.exp(-log_gamma_draw(stream, shape))
            elif move == 1:
                new_x, new_y = _propose_crossing(stream, problem, table, nominal)
                correction = _log_crossing(problem, table, nominal, x, y, spare)
                correction -= _log_crossing(problem, table, nominal, new_x, new_y, spare)
            else:
                new_x, new_y = propose_position(stream, links, history, sweep, scale, x, y)
            proposed = _log_density(problem, table, new_x, new_y, new_noise, ratio, spare)
            if accepts(stream, proposed - height + correction):
                x, y, noise, height, blocked, spare = new_x, new_y, new_noise, proposed, spare, blocked
        history[sweep, 0], history[sweep, 1] = x, y
        count, weight = _draw_links(stream, problem, table, x, y, noise, blocked)
        if sweep >= BURN_IN:
            samples[sweep - BURN_IN, 0], samples[sweep - BURN_IN, 1], weights[sweep - BURN_IN] = x, y, weight
            for i in range(len(links)):
                link_nlos[i] += weight * blocked[i]
        if problem.can_block:
            odds = log_gamma_draw(stream, problem.counts[1] + count)
            odds -= log_gamma_draw(stream, problem.counts[0] + len(links) - count)
            ratio = 1 / (1 + 1e-12 + math.exp(-odds))
