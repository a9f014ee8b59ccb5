"""A Markov chain over the VBL paper's whole model.

A sweep jumps between modes with the labels summed out, then draws the labels, and given them moves the position with
the anchors and both means integrated out, so that none of these holds it back.
"""

import math

import numpy as np

from engine.arrays import Floats, kernel
from engine.posterior.mcmc_anchors import exact_weight
from engine.posterior.mcmc_draws import Stream, accepts, log_gamma_draw, normal, uniform
from engine.posterior.mcmc_jumps import propose_crossing, propose_mode, propose_slip
from engine.posterior.mcmc_moves import propose_position
from engine.posterior.range_averages import Averages, add_draw
from engine.posterior.range_laplace import Modes, heaviest
from engine.posterior.range_model import (
    BLOCKED,
    CORE,
    MEAN,
    ODDS,
    PRECISION,
    Problem,
    class_sums,
    copy,
    distance_moments,
    has_few_clear,
    has_loose_anchor,
    log_density,
    log_position_prior,
)
from engine.posterior.range_newton import channel_sums

BURN_IN = 40
POSITION_STEPS = 8  # each is a thirtieth of a sweep
# Columns of the table of what each link's ranges, given their labels, say about its distance.
DISTANCE, INFORMATION, BLOCKED_PART = range(3)


@kernel
def _log_evidence(problem: Problem, state: Floats, sums: Floats) -> float:
    """Of the labels and distances, with the five channel parameters integrated out of (5) and (6)."""
    evidence = 0.0
    for c in range(2):
        count, total, scatter = channel_sums(problem, state, sums, c)
        shape, strength = 0.5 * (count + problem.strengths[c]), count + problem.mean_strength
        evidence += math.lgamma(count + problem.counts[c]) + math.lgamma(shape) - 0.5 * math.log(strength)
        evidence -= shape * math.log(0.5 * (scatter - total * total / strength))
    return evidence


@kernel
def _swap_classes(state: Floats, sums: Floats) -> None:
    state[MEAN], state[MEAN + 1] = state[MEAN + 1], state[MEAN]
    for i in range(len(sums)):
        for power in range(3):
            sums[i, 0, power], sums[i, 1, power] = sums[i, 1, power], sums[i, 0, power]


@kernel
def _draw_channel(stream: Stream, problem: Problem, state: Floats, sums: Floats, try_swap: bool) -> None:
    """The precisions and the ratio, given the labels, with the means integrated out."""
    if try_swap:
        before = _log_evidence(problem, state, sums)
        _swap_classes(state, sums)
        if not accepts(stream, _log_evidence(problem, state, sums) - before):
            _swap_classes(state, sums)
    odds = 0.0
    for c in range(2):
        count, total, scatter = channel_sums(problem, state, sums, c)
        rate = 0.5 * (scatter - total * total / (count + problem.mean_strength))
        state[PRECISION + c] = log_gamma_draw(stream, 0.5 * (count + problem.strengths[c])) - math.log(rate)
        odds = log_gamma_draw(stream, count + problem.counts[c]) - odds
    state[ODDS] = odds


@kernel
def _log_position(problem: Problem, table: Floats, base: tuple, x: float, y: float) -> tuple[float, tuple]:
    """The position's density given labels and precisions; and the Gaussian over the two means' changes there.

    That Gaussian, like `base`, the part of it that no position alters, is (H₁₁, H₁₂, H₂₂, g₁, g₂): ∝ exp(gᵀν − ½νᵀHν).
    """
    h11, h12, h22, g1, g2 = base
    total, widening = log_position_prior(problem, x, y), 1.0
    for i in range(len(table)):
        mean, variance = distance_moments(problem.links, i, x, y)
        factor = 1 + variance * table[i, INFORMATION]
        weight, error = table[i, INFORMATION] / factor, table[i, DISTANCE] - mean
        f1, f2 = 1 - table[i, BLOCKED_PART], table[i, BLOCKED_PART]
        h11, h12, h22 = h11 + weight * f1 * f1, h12 + weight * f1 * f2, h22 + weight * f2 * f2
        g1, g2, total = g1 + weight * f1 * error, g2 + weight * f2 * error, total - 0.5 * weight * error * error
        widening *= factor
        if widening > 1e100:
            total, widening = total - 0.5 * math.log(widening), 1.0
    determinant = h11 * h22 - h12 * h12
    total += 0.5 * (h22 * g1 * g1 - 2 * h12 * g1 * g2 + h11 * g2 * g2) / determinant
    return total - 0.5 * math.log(widening * determinant), (h11, h12, h22, g1, g2)


@kernel
def _tabulate(problem: Problem, state: Floats, sums: Floats, table: Floats) -> tuple:
    """Fills the table, and returns the `base` of `_log_position`."""
    p1, p2 = math.exp(state[PRECISION]), math.exp(state[PRECISION + 1])
    h11, h12, h22 = p1 * problem.mean_strength, 0.0, p2 * problem.mean_strength
    g1, g2 = h11 * (problem.means[0] - state[MEAN]), h22 * (problem.means[1] - state[MEAN + 1])
    for i in range(len(table)):
        mean, variance = distance_moments(problem.links, i, state[0], state[1])
        w1, w2, s1, s2 = p1 * sums[i, 0, 0], p2 * sums[i, 1, 0], p1 * sums[i, 0, 1], p2 * sums[i, 1, 1]
        inverse = 1 / (w1 + w2)
        table[i, DISTANCE] = mean + math.sqrt(variance) * state[CORE + i] + (s1 + s2) * inverse
        table[i, INFORMATION], table[i, BLOCKED_PART] = w1 + w2, w2 * inverse
        contrast, pull = w1 * w2 * inverse, (s1 * w2 - s2 * w1) * inverse  # a link with both classes shows μ₂ − μ₁
        h11, h12, h22, g1, g2 = h11 + contrast, h12 - contrast, h22 + contrast, g1 + pull, g2 - pull
    return h11, h12, h22, g1, g2


@kernel
def _draw_geometry(
    stream: Stream,
    problem: Problem,
    state: Floats,
    sums: Floats,
    table: Floats,
    history: Floats,
    known: int,
    scale: float,
) -> None:
    """The position, then the means, then the anchors' offsets, given the labels and precisions."""
    base = _tabulate(problem, state, sums, table)
    height, (h11, h12, h22, g1, g2) = _log_position(problem, table, base, state[0], state[1])
    for _ in range(POSITION_STEPS):
        x, y = propose_position(stream, problem.links, history, known, scale, state[0], state[1])
        proposed, gaussian = _log_position(problem, table, base, x, y)
        if accepts(stream, proposed - height):
            state[0], state[1], height, (h11, h12, h22, g1, g2) = x, y, proposed, gaussian
    marginal = h11 - h12 * h12 / h22
    clear = (g1 - h12 * g2 / h22 + math.sqrt(marginal) * normal(stream)) / marginal
    blocked = (g2 - h12 * clear + math.sqrt(h22) * normal(stream)) / h22
    state[MEAN] += clear
    state[MEAN + 1] += blocked
    for i in range(len(table)):
        mean, variance = distance_moments(problem.links, i, state[0], state[1])
        error = table[i, DISTANCE] - clear - table[i, BLOCKED_PART] * (blocked - clear) - mean
        precision = 1 + variance * table[i, INFORMATION]
        pull = math.sqrt(variance) * table[i, INFORMATION] * error
        state[CORE + i] = (pull + math.sqrt(precision) * normal(stream)) / precision


@kernel
def run_range_chain(
    problem: Problem, modes: Modes, shares: Floats, stream: Stream, samples: Floats, weights: Floats, averages: Averages
) -> None:
    """Fills the samples and their weights, and adds them to the averages. `shares` say how often to try each mode."""
    size, best = modes.centres.shape[1], heaviest(modes)
    state, proposal = np.empty(size), np.empty(size)
    work, spare = np.empty((2, len(problem.values))), np.empty((2, len(problem.values)))
    sums, table = np.empty((len(problem.links), 2, 3)), np.empty((len(problem.links), 3))
    history = np.empty((BURN_IN + len(samples), 2))
    scale = 1 / math.sqrt(modes.factors[best, 0, 0] * modes.factors[best, 1, 1])
    slips = min(len(problem.links), 20) if has_loose_anchor(problem) else 0
    crossings, rings = int(has_few_clear(problem)), np.empty(len(problem.links))
    copy(modes.centres[best], state)
    for sweep in range(len(history)):
        height = log_density(problem, state, work)
        for move in range(1 + crossings + (slips if sweep < BURN_IN else min(slips, 1))):
            if move == 0:
                correction = propose_mode(stream, modes, shares, state, proposal)
            elif move <= crossings:
                correction = propose_crossing(stream, problem, state, proposal, rings)
            else:
                correction = propose_slip(stream, problem, state, proposal)
            if not math.isfinite(correction):
                continue
            proposed = log_density(problem, proposal, spare)
            if accepts(stream, proposed - height + correction):
                state, proposal, work, spare, height = proposal, state, spare, work, proposed

        history[sweep, 0], history[sweep, 1] = state[0], state[1]
        if sweep >= BURN_IN:
            kept, weight = sweep - BURN_IN, 1.0
            for i in range(len(problem.links)):
                weight *= exact_weight(stream, problem.links, i, state[0], state[1], state[CORE + i])
            samples[kept, 0], samples[kept, 1], weights[kept] = state[0], state[1], weight
            add_draw(averages, state, work, weight)

        for n in range(len(problem.values)):
            work[BLOCKED, n] = 1.0 if uniform(stream) < work[BLOCKED, n] else 0.0
        class_sums(problem, state, work, sums)
        _draw_channel(stream, problem, state, sums, problem.can_block and sweep % 4 == 0)
        _draw_geometry(stream, problem, state, sums, table, history, sweep, scale)
