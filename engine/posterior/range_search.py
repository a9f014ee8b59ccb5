"""Where to start climbing, so that every mode of the per-range posterior that matters is found."""

import math
import random

import numpy as np

from engine.arrays import Floats, kernel
from engine.posterior.range_laplace import MAX_MODES, Modes, climb
from engine.posterior.range_model import CORE, MEAN, ODDS, PRECISION, Problem, X, Y, distance_moments

RING = 6  # rough fits begun round an anchor, when the prior leaves room for more than one


@kernel
def _link_means(problem: Problem) -> tuple[Floats, float]:
    """Each link's mean range, and a range's variance about it: pooled, and shrunk to what the priors expect."""
    share = problem.counts[1] / (problem.counts[0] + problem.counts[1])
    (clear, blocked), gap = problem.variances, problem.means[1] - problem.means[0]
    between = gap * gap + (clear + blocked) / problem.mean_strength
    scatter, freedom = (1 - share) * clear + share * blocked + share * (1 - share) * between, 1.0
    means = np.zeros(len(problem.links))
    for i in range(len(means)):
        first, last = problem.starts[i], problem.starts[i + 1]
        for n in range(first, last):
            means[i] += problem.values[n] / (last - first)
        for n in range(first, last):
            scatter += (problem.values[n] - means[i]) * (problem.values[n] - means[i])
        freedom += max(last - first - 1, 0)
    return means, scatter / freedom


@kernel
def _rough_fit(problem: Problem, means: Floats, spread: float, fit: Floats) -> None:
    """Damped Gauss–Newton on the links' means, with a common bias. `fit` is x, y, cost and the covariance's 3 terms."""
    links, share = problem.links, problem.counts[1] / (problem.counts[0] + problem.counts[1])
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
        xx, xy, yy, gx, gy = (
            xx - bx * bx / bb,
            xy - bx * by / bb,
            yy - by * by / bb,
            gx - bx * gb / bb,
            gy - by * gb / bb,
        )
        determinant = xx * yy - xy * xy
        fit[0], fit[1], fit[2], fit[3], fit[4], fit[5] = (
            x,
            y,
            cost,
            yy / determinant,
            -xy / determinant,
            xx / determinant,
        )
        dx, dy = fit[3] * gx + fit[4] * gy, fit[4] * gx + fit[5] * gy
        if dx * gx + dy * gy < 0.05:
            return
        x, y = x + dx, y + dy


@kernel
def rough_fits(problem: Problem) -> Floats:
    """(F, 6) the distinct places that fit when labels are ignored, as `_rough_fit` gives them."""
    links = problem.links
    means, spread = _link_means(problem)
    nearest = -1
    for i in range(len(links)):
        if problem.starts[i + 1] > problem.starts[i] and (nearest < 0 or means[i] < means[nearest]):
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
def search(problem: Problem, fits: Floats, modes: Modes) -> None:
    """Climb from each rough fit twice: with the blocked ranges the longer ones, and the shorter."""
    state, work = modes.centres[MAX_MODES], np.empty((2, len(problem.values)))
    share = problem.counts[1] / (problem.counts[0] + problem.counts[1])
    within = (1 - share) * problem.variances[0] + share * problem.variances[1]
    for start in range(2 * len(fits)):
        _begin(problem, fits[start // 2, 0], fits[start // 2, 1], state, work[0])
        mean = variance = 0.0
        for excess in work[0]:
            mean += excess / len(problem.values)
        for excess in work[0]:
            variance += (excess - mean) * (excess - mean) / len(problem.values)
        gap = math.sqrt(max(variance - within, 0.1 * within) / max(share * (1 - share), 0.02))
        gap = -gap if start % 2 else gap
        state[MEAN], state[MEAN + 1] = mean - share * gap, mean + (1 - share) * gap
        climb(problem, modes, work)


@kernel
def search_at_random(problem: Problem, fits: Floats, modes: Modes, starts: int, seed: int) -> None:
    """Climb from places drawn about the rough fits, with one range taken as typical of each class."""
    random.seed(seed)
    state, work = modes.centres[MAX_MODES], np.empty((2, len(problem.values)))
    for start in range(starts):
        fit = fits[start % len(fits)]
        first, second = random.gauss(0.0, 1.0), random.gauss(0.0, 1.0)
        along = fit[4] / math.sqrt(fit[3])
        y = fit[1] + along * first + math.sqrt(max(fit[5] - along * along, 0.0)) * second
        _begin(problem, fit[0] + math.sqrt(fit[3]) * first, y, state, work[0])
        for c in range(2):
            state[MEAN + c] = work[0, int(random.random() * len(problem.values))]
        if start % 3 == 0:  # a class may also be empty, or lie where its prior says
            state[MEAN + start % 2] = problem.means[start % 2]
        climb(problem, modes, work)
