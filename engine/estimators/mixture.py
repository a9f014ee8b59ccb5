"""The VBL paper's likelihood baselines, EM and JMAP-ML: they fit the position and the error mixture together.

The prior gives them only their start, and they take the anchors for exact.
"""

import math

import numpy as np

from engine.arrays import Floats, Ints, kernel
from engine.assumptions import Assumptions, Options
from engine.error_mixture import nominal_mixture
from engine.estimate import ChannelFit, Estimate
from engine.estimators.distance_fit import RADIUS, WEIGHT, distance, empty_circles, newton_step
from engine.estimators.least_squares import coarse_fit, keep_ambiguity, starting_belief, too_few_anchors
from engine.ranges import Ranges

_SHARE, _MEAN, _STD = range(3)
_STD_FLOOR = 0.1  # of the nominal spread: the likelihood of a component that shrinks onto one range has no limit
_WIDE = 1.5  # in clear spreads: from the centre of a wider prior, most ranges would pass for blocked
_SETTLED = 1e-7  # twice the log-likelihood that a step of the position must gain


def em(ranges: Ranges, assumptions: Assumptions, options: Options, rng: np.random.Generator) -> Estimate:
    return _fit(ranges, assumptions, options, hard=False)


def jmap_ml(ranges: Ranges, assumptions: Assumptions, options: Options, rng: np.random.Generator) -> Estimate:
    return _fit(ranges, assumptions, options, hard=True)


def _fit(ranges: Ranges, assumptions: Assumptions, options: Options, hard: bool) -> Estimate:
    if refusal := too_few_anchors(ranges):
        return refusal
    start, prior = starting_belief(ranges, assumptions), assumptions.prior
    if prior is not None and prior.covariance.trace() / 2 > (_WIDE * assumptions.channel.los_std) ** 2:
        start = coarse_fit(ranges, assumptions.channel, prior)
    mixture = nominal_mixture(assumptions.channel)
    path, nlos, link_nlos = _alternate(
        ranges.anchors, ranges.heights, ranges.starts, ranges.values, start.position, mixture, options.iterations, hard
    )
    channel = ChannelFit(mixture[_SHARE], mixture[_MEAN], mixture[_STD])
    return keep_ambiguity(Estimate(path[-1], range_nlos=nlos, link_nlos=link_nlos, channel=channel, path=path), start)


@kernel
def _alternate(
    anchors: Floats,
    heights: Floats,
    starts: Ints,
    values: Floats,
    start: Floats,
    mixture: Floats,
    limit: int,
    hard: bool,
) -> tuple[Floats, Floats, Floats]:
    """Labels, mixture (in place), position, and again. Returns the path and the ranges' and links' NLOS shares."""
    circles = empty_circles(anchors, heights, start[0], start[1])
    path, link_nlos = np.empty((limit + 1, 2)), np.empty(len(anchors))
    errors, nlos = np.empty(len(values)), np.empty(len(values))
    floors = _STD_FLOOR * mixture[_STD, 0], _STD_FLOOR * mixture[_STD, 1]
    x, y, gain = 0.0, 0.0, math.inf
    for step in range(limit + 1):
        path[step, 0], path[step, 1] = start[0] + x, start[1] + y
        if step == limit or gain < _SETTLED:
            continue
        for i in range(len(anchors)):
            length = distance(circles, i, x, y)
            for n in range(starts[i], starts[i + 1]):
                errors[n] = values[n] - length
        _update_labels(errors, mixture, hard, nlos)
        _update_mixture(errors, nlos, floors, mixture)
        collapse(starts, values, nlos, mixture[_MEAN], mixture[_STD], circles)
        x, y, gain = newton_step(circles, 0.0, x, y)
    for i in range(len(anchors)):
        total = 0.0
        for n in range(starts[i], starts[i + 1]):
            total += nlos[n]
        link_nlos[i] = total / (starts[i + 1] - starts[i]) if starts[i + 1] > starts[i] else mixture[_SHARE, 1]
    return path, nlos, link_nlos


@kernel
def _update_labels(errors: Floats, mixture: Floats, hard: bool, nlos: Floats) -> None:
    level = math.log(mixture[_SHARE, 1] * mixture[_STD, 0] / (mixture[_SHARE, 0] * mixture[_STD, 1]))
    for n in range(len(errors)):
        if_clear = (errors[n] - mixture[_MEAN, 0]) / mixture[_STD, 0]
        if_blocked = (errors[n] - mixture[_MEAN, 1]) / mixture[_STD, 1]
        log_odds = level + 0.5 * (if_clear * if_clear - if_blocked * if_blocked)
        nlos[n] = (1.0 if log_odds > 0 else 0.0) if hard else 1 / (1 + math.exp(-log_odds))


@kernel
def _update_mixture(errors: Floats, nlos: Floats, floors: tuple[float, float], mixture: Floats) -> None:
    for part in range(2):
        count = first = second = 0.0
        for n in range(len(errors)):
            share, error = nlos[n] if part else 1 - nlos[n], errors[n] - mixture[_MEAN, part]
            count, first, second = count + share, first + share * error, second + share * error * error
        mixture[_SHARE, part] = count / len(errors)
        if count > 1e-9:  # an empty class keeps its parameters
            shift = first / count
            mixture[_MEAN, part] += shift
            mixture[_STD, part] = math.sqrt(max(second / count - shift * shift, floors[part] * floors[part]))


@kernel
def collapse(starts: Ints, values: Floats, nlos: Floats, means: Floats, stds: Floats, circles: Floats) -> None:
    """Σ Λ(r − d − μ)² over a link's ranges is, but for a constant, one weighted square: write it into `circles`."""
    clear, blocked = 1 / (stds[0] * stds[0]), 1 / (stds[1] * stds[1])
    for i in range(len(starts) - 1):
        weight = total = 0.0
        for n in range(np.uint64(starts[i]), np.uint64(starts[i + 1])):
            as_clear, as_blocked = (1 - nlos[n]) * clear, nlos[n] * blocked
            weight += as_clear + as_blocked
            total += as_clear * (values[n] - means[0]) + as_blocked * (values[n] - means[1])
        circles[RADIUS, i], circles[WEIGHT, i] = total / weight if weight > 0 else 0.0, weight
