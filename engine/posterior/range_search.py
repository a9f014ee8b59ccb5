"""Where to start climbing, so that every mode of the per-range posterior that matters is found."""

import math

import numpy as np

from engine.arrays import Floats, kernel
from engine.posterior.mcmc_draws import Stream, normal, pick
from engine.posterior.mcmc_moves import mirror
from engine.posterior.range_laplace import Modes
from engine.posterior.range_model import (
    CORE,
    MEAN,
    ODDS,
    PRECISION,
    Problem,
    X,
    Y,
    copy,
    distance_moments,
    has_few_clear,
    has_loose_anchor,
    link_means,
    nominal_ratio,
)

RING = 6  # rough fits begun round an anchor, when the prior leaves room for more than one
CLEARANCE = 3.5  # from every anchor, in the position's RMS errors; closer in, the posterior may curl round it


@kernel
def _range_variance(problem: Problem, scatter: float, freedom: float) -> float:
    """About its link's mean, whatever its label: as measured, and as the priors expect."""
    share = nominal_ratio(problem)
    (clear, blocked), gap = problem.variances, problem.means[1] - problem.means[0]
    between = gap * gap + (clear + blocked) / problem.mean_strength
    return (scatter + (1 - share) * clear + share * blocked + share * (1 - share) * between) / (freedom + 1)


@kernel
def _rough_fit(problem: Problem, means: Floats, spread: float, fit: Floats) -> None:
    """Damped Gauss–Newton on the links' means, with a common bias. `fit` is x, y, cost and the covariance's 3 terms."""
    links, share = problem.links, nominal_ratio(problem)
    bias = (1 - share) * problem.means[0] + share * problem.means[1]
    bias_variance = ((1 - share) * problem.variances[0] + share * problem.variances[1]) / problem.mean_strength + spread
    x, y, fit[2] = fit[0], fit[1], np.inf
    for _ in range(40):
        xx, xy, yy = problem.prior_precision
        dx, dy = problem.prior_mean[0] - x, problem.prior_mean[1] - y
        gx, gy = xx * dx + xy * dy, xy * dx + yy * dy
        cost, bb, bx, by, gb = gx * dx + gy * dy, 1 / bias_variance, 0.0, 0.0, 0.0
        for i in range(len(links)):
            distance, variance = distance_moments(links, i, x, y)
            count = problem.starts[i + 1] - problem.starts[i]
            weight, error = count / (spread + count * variance), means[i] - bias - distance
            ux, uy = (x - links[i, X]) / distance, (y - links[i, Y]) / distance
            floor = count / (distance * distance + spread)  # no step much longer than the link
            xx, xy, yy = xx + weight * ux * ux + floor, xy + weight * ux * uy, yy + weight * uy * uy + floor
            gx, gy, gb = gx + weight * error * ux, gy + weight * error * uy, gb + weight * error
            cost, bb, bx, by = cost + weight * error * error, bb + weight, bx + weight * ux, by + weight * uy
        cost -= gb * gb / bb
        if not cost < fit[2]:
            x, y = 0.5 * (x + fit[0]), 0.5 * (y + fit[1])
            continue
        xx, xy, yy = xx - bx * bx / bb, xy - bx * by / bb, yy - by * by / bb  # the bias is integrated out
        gx, gy = gx - bx * gb / bb, gy - by * gb / bb
        determinant = xx * yy - xy * xy
        fit[0], fit[1], fit[2] = x, y, cost
        fit[3], fit[4], fit[5] = yy / determinant, -xy / determinant, xx / determinant
        dx, dy = fit[3] * gx + fit[4] * gy, fit[4] * gx + fit[5] * gy
        if dx * gx + dy * gy < 0.05:
            return
        x, y = x + dx, y + dy


@kernel
def _rough_fits(problem: Problem) -> Floats:
    """(F, 6) the distinct places that fit when labels are ignored, as `_rough_fit` gives them."""
    links = problem.links
    means, scatter, freedom = link_means(problem)
    spread = _range_variance(problem, scatter, freedom)
    nearest = 0
    for i in range(len(links)):
        if means[i] < means[nearest]:
            nearest = i
    xx, xy, yy = problem.prior_precision
    radius, _ = distance_moments(links, nearest, problem.prior_mean[0], problem.prior_mean[1])
    is_tight = 25 * (xx + yy) < radius * radius * (xx * yy - xy * xy)

    fits, count, best = np.zeros((RING + 1, 6)), 0, np.inf
    for start in range(1 if is_tight else RING + 1):
        fit = fits[count]
        fit[0], fit[1] = problem.prior_mean
        if start:
            angle = 0.3 + 2 * math.pi * start / RING
            fit[0] = links[nearest, X] + means[nearest] * math.cos(angle)
            fit[1] = links[nearest, Y] + means[nearest] * math.sin(angle)
        _rough_fit(problem, means, spread, fit)
        is_new = fit[2] < best + 100
        for other in range(count):
            dx, dy = fit[0] - fits[other, 0], fit[1] - fits[other, 1]
            if fit[5] * dx * dx - 2 * fit[4] * dx * dy + fit[3] * dy * dy < 0.5 * (fit[3] * fit[5] - fit[4] * fit[4]):
                is_new = False
        if is_new:
            count, best = count + 1, min(best, fit[2])
    return fits[:count]


@kernel
def _begin(problem: Problem, x: float, y: float, state: Floats, excess: Floats) -> None:
    """A state at this place, with the nominal spreads and ratio; and each range's excess over its distance."""
    state[0], state[1], state[ODDS] = x, y, math.log(problem.counts[1] / problem.counts[0])
    state[PRECISION], state[PRECISION + 1] = -math.log(problem.variances[0]), -math.log(problem.variances[1])
    for i in range(len(problem.links)):
        state[CORE + i] = 0.0
        distance, _ = distance_moments(problem.links, i, x, y)
        for n in range(problem.starts[i], problem.starts[i + 1]):
            excess[n] = problem.values[n] - distance


@kernel
def _plain_starts(problem: Problem, fits: Floats) -> Floats:
    """Two states at each rough fit: with the blocked ranges the longer ones, and the shorter."""
    states, excesses = np.empty((2 * len(fits), CORE + len(problem.links))), np.empty(len(problem.values))
    share = nominal_ratio(problem)
    within = (1 - share) * problem.variances[0] + share * problem.variances[1]
    for start in range(len(states)):
        _begin(problem, fits[start // 2, 0], fits[start // 2, 1], states[start], excesses)
        mean = variance = 0.0
        for excess in excesses:
            mean += excess / len(excesses)
        for excess in excesses:
            variance += (excess - mean) * (excess - mean) / len(excesses)
        gap = math.sqrt(max(variance - within, 0.1 * within) / max(share * (1 - share), 0.02))
        gap = -gap if start % 2 else gap
        states[start, MEAN], states[start, MEAN + 1] = mean - share * gap, mean + (1 - share) * gap
    return states


@kernel
def is_clear(problem: Problem, x: float, y: float, squared_error: float) -> bool:
    nearest = np.inf
    for i in range(len(problem.links)):
        nearest = min(nearest, distance_moments(problem.links, i, x, y)[0])
    return nearest * nearest > CLEARANCE * CLEARANCE * squared_error


@kernel
def survey(problem: Problem) -> tuple[Floats, Floats, bool, bool]:
    """The rough fits; the starts at them; whether those find every mode; and whether the modes may defy any search."""
    fits = _rough_fits(problem)
    is_alone = len(fits) == 1 and is_clear(problem, fits[0, 0], fits[0, 1], fits[0, 3] + fits[0, 5])
    # Known to within the noise before any label is, the position cannot change which ranges look clear.
    is_pinned = is_alone and fits[0, 3] + fits[0, 5] < 2 * min(problem.variances[0], problem.variances[1])
    is_plain = is_alone and len(problem.values) >= (30 if is_pinned else 20 * len(problem.links))
    is_rugged = has_loose_anchor(problem) or (has_few_clear(problem) and not is_pinned)
    return fits, _plain_starts(problem, fits), is_plain, is_rugged


@kernel
def random_starts(stream: Stream, problem: Problem, fits: Floats, modes: Modes, count: np.int64) -> Floats:
    """Places about the rough fits, with one range taken as typical of each class; and the modes' mirror images."""
    states, excesses = np.empty((count, CORE + len(problem.links))), np.empty(len(problem.values))
    for start in range(count):
        state, fit, slot = states[start], fits[start % len(fits)], start // 4 % 2
        if start % 4 == 3 and modes.log_masses[slot] > -np.inf:
            copy(modes.centres[slot], state)
            state[0], state[1] = mirror(stream, problem.links, state[0], state[1])
            continue
        first, along = normal(stream), fit[4] / math.sqrt(fit[3])
        y = fit[1] + along * first + math.sqrt(max(fit[5] - along * along, 0.0)) * normal(stream)
        _begin(problem, fit[0] + math.sqrt(fit[3]) * first, y, state, excesses)
        for c in range(2):
            state[MEAN + c] = excesses[pick(stream, len(excesses))]
        if start % 3 == 0:  # a class may also be empty, and lie where its prior says
            state[MEAN + start % 2] = problem.means[start % 2]
    return states
