"""Posterior means of all but the position: the channel, the anchors and the labels."""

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
    XX,
    XY,
    YY,
    Problem,
    X,
    Y,
    distance_moments,
)


class Averages(NamedTuple):
    """The first two hold weighted sums until `finish` divides them, and fills the rest."""

    state: Floats  # (7 + M,)
    range_nlos: Floats  # (N,)
    link_nlos: Floats  # (M,)
    anchors: Floats  # (M, 2)
    channel: Floats  # (3, 2) shares, means and standard deviations


def no_averages(problem: Problem) -> Averages:
    count = len(problem.links)
    sums = np.zeros(CORE + count), np.zeros(len(problem.values))
    return Averages(*sums, np.empty(count), np.empty((count, 2)), np.empty((3, 2)))


@kernel
def add_draw(averages: Averages, state: Floats, work: Floats, weight: float) -> None:
    for j in range(len(state)):
        averages.state[j] += weight * state[j]
    for n in range(work.shape[1]):
        averages.range_nlos[n] += weight * work[BLOCKED, n]


@kernel
def finish(problem: Problem, averages: Averages, total_weight: float) -> None:
    links, (state, range_nlos, link_nlos, anchors, channel) = problem.links, averages
    for j in range(len(state)):
        state[j] /= total_weight
    ratio = problem.can_block / (1 + math.exp(-state[ODDS]))
    channel[0, 0], channel[0, 1] = 1 - ratio, ratio
    for c in range(2):
        channel[1, c], channel[2, c] = state[MEAN + c], math.exp(-0.5 * state[PRECISION + c])
    for i in range(len(links)):
        distance, variance = distance_moments(links, i, state[0], state[1])
        stretch = state[CORE + i] / (distance * math.sqrt(variance)) if variance > 0 else 0.0
        dx, dy = stretch * (links[i, X] - state[0]), stretch * (links[i, Y] - state[1])
        anchors[i, 0] = links[i, X] + links[i, XX] * dx + links[i, XY] * dy
        anchors[i, 1] = links[i, Y] + links[i, XY] * dx + links[i, YY] * dy
        first, last, total = problem.starts[i], problem.starts[i + 1], 0.0
        for n in range(first, last):
            range_nlos[n] = min(range_nlos[n] / total_weight, 1.0)
            total += range_nlos[n]
        link_nlos[i] = min(total / (last - first), 1.0)
