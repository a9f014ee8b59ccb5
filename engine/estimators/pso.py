"""The VBL paper's particle-swarm baselines: they minimise Σ Λ(r − d − μ)², told the channel and the labels."""

import math

import numpy as np

from engine.arrays import Floats, kernel
from engine.assumptions import Assumptions, Options
from engine.estimate import Estimate
from engine.estimators.distance_fit import RADIUS, WEIGHT, distance, empty_circles
from engine.estimators.least_squares import keep_ambiguity, starting_belief, too_few_anchors
from engine.estimators.mixture import collapse
from engine.ranges import Ranges
from engine.simulation import Labels

_WRONG_SHARE = 0.05
_SWARM, _FLIGHTS = 16, 60
_INERTIA, _ATTRACTION = 0.55, 1.5


def perfect(
    ranges: Ranges, assumptions: Assumptions, options: Options, rng: np.random.Generator, labels: Labels
) -> Estimate:
    return _fit(ranges, assumptions, rng, labels, wrong=0)


def imperfect(
    ranges: Ranges, assumptions: Assumptions, options: Options, rng: np.random.Generator, labels: Labels
) -> Estimate:
    """With 0.05·M·K labels flipped, rounded at random so that the share is right on average."""
    return _fit(ranges, assumptions, rng, labels, wrong=int(_WRONG_SHARE * len(ranges.values) + rng.random()))


def _fit(ranges: Ranges, assumptions: Assumptions, rng: np.random.Generator, labels: Labels, wrong: int) -> Estimate:
    if refusal := too_few_anchors(ranges):
        return refusal
    start = starting_belief(ranges, assumptions)
    nlos = labels.nlos.astype(float)
    if wrong:
        flipped = rng.permutation(len(nlos))[:wrong]
        nlos[flipped] = 1 - nlos[flipped]
    circles = empty_circles(ranges.anchors, ranges.heights, *start.position.tolist())
    collapse(ranges.starts, ranges.values, nlos, labels.channel.means, labels.channel.stds, circles)
    position = start.position + _fly(circles, rng.random((_FLIGHTS, 4, _SWARM)))
    return keep_ambiguity(Estimate(position, range_nlos=nlos), start)


@kernel
def _fly(circles: Floats, draws: Floats) -> Floats:
    """The best place that a swarm finds. It is released about the origin, as widely as the circles miss it."""
    size, miss = draws.shape[2], 0.0
    for i in range(circles.shape[1]):
        if circles[WEIGHT, i] > 0:
            miss = max(miss, abs(distance(circles, i, 0.0, 0.0) - circles[RADIUS, i]))
    places, velocities, bests = np.empty((2, size)), np.zeros((2, size)), np.zeros((2, size))
    costs, best_costs, leader = np.empty(size), np.empty(size), 0
    for flight in range(len(draws)):
        for axis in range(2):
            lead = bests[axis, leader]
            for p in range(size):
                own, social = draws[flight, axis, p], draws[flight, axis + 2, p]
                if flight == 0:
                    places[axis, p], best_costs[p] = 2 * miss * (own - social), math.inf
                else:
                    pull = own * (bests[axis, p] - places[axis, p]) + social * (lead - places[axis, p])
                    velocities[axis, p] = _INERTIA * velocities[axis, p] + _ATTRACTION * pull
                    places[axis, p] += velocities[axis, p]
        for p in range(size):
            costs[p] = 0.0
        for i in range(circles.shape[1]):
            for p in range(size):
                residual = distance(circles, i, places[0, p], places[1, p]) - circles[RADIUS, i]
                costs[p] += circles[WEIGHT, i] * residual * residual
        for p in range(size):
            if costs[p] < best_costs[p]:
                bests[0, p], bests[1, p], best_costs[p] = places[0, p], places[1, p], costs[p]
                if costs[p] < best_costs[leader]:
                    leader = p
    return bests[:, leader]
