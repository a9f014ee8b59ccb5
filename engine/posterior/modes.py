"""From a posterior to one place, or two."""

import math
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Ints, kernel
from engine.posterior.cells import AREA, LOG_DENSITY, RHO, WEIGHT, X, Y
from engine.regions import Ellipse

AMBIGUOUS_SHARE = 0.2
VALLEY = 2.0  # nats by which the density must dip between two modes, below the lower one
_ONE_HUMP = 0.15  # a density with a valley falls further short of a Gaussian's entropy than this
_SLIGHT = 2e-4  # cells that hold less belong to no mode


class Places(NamedTuple):
    position: Floats  # the posterior mean or, if that lies between modes, the mean of the heaviest
    covariance: Floats  # second moments about the position, every mode included
    second: Floats | None  # a second mode's mean, if it holds 20%
    main_weights: Floats  # the heaviest mode's, summing to 1


def summarise(cells: Floats) -> Places:
    mean, covariance, gap = moments(cells, cells[WEIGHT])
    if gap < _ONE_HUMP:
        return Places(mean, covariance, None, cells[WEIGHT])
    return choose_places(cells, cells[WEIGHT], _label_modes(cells))


def choose_places(points: Floats, weights: Floats, modes: Ints) -> Places:
    """From points whose first two rows are x and y, and each one's mode, numbered from 1, or 0 for none."""
    mean, covariance = _mean_and_covariance(points, weights)
    shares = np.bincount(modes, weights, minlength=3)
    shares[0] = 0
    other, main = shares.argsort()[-2:].tolist()
    main_weights = weights * (modes == main) / shares[main]
    if not shares[other]:
        return Places(mean, covariance, None, main_weights)

    centre, spread = _mean_and_covariance(points, main_weights)
    second = None
    if shares[other] >= AMBIGUOUS_SHARE:
        second, _ = _mean_and_covariance(points, weights * (modes == other))
    elif Ellipse(centre, spread).contains(mean, 0.9):
        return Places(mean, covariance, None, main_weights)
    return Places(centre, covariance + np.outer(centre - mean, centre - mean), second, main_weights)


@kernel
def weighted_moments(points: Floats, weights: Floats) -> tuple[float, float, float, float, float, float]:
    """The total weight, the mean, and the covariance's xx, xy and yy."""
    total, x, y, xx, xy, yy = 1e-100, 0.0, 0.0, 0.0, 0.0, 0.0
    for p in range(len(weights)):
        total, x, y = total + weights[p], x + weights[p] * points[X, p], y + weights[p] * points[Y, p]
    x, y = x / total, y / total
    for p in range(len(weights)):
        dx, dy = points[X, p] - x, points[Y, p] - y
        xx, xy, yy = xx + weights[p] * dx * dx, xy + weights[p] * dx * dy, yy + weights[p] * dy * dy
    return total, x, y, xx / total, xy / total, yy / total


@kernel
def _mean_and_covariance(points: Floats, weights: Floats) -> tuple[Floats, Floats]:
    mean, covariance = np.empty(2), np.empty((2, 2))
    _, mean[0], mean[1], xx, xy, yy = weighted_moments(points, weights)
    covariance[0, 0], covariance[0, 1], covariance[1, 0], covariance[1, 1] = xx, xy, xy, yy
    return mean, covariance


@kernel
def moments(cells: Floats, weights: Floats) -> tuple[Floats, Floats, float]:
    """The mean, the covariance, and the nats by which the entropy falls short of a Gaussian's."""
    (mean, covariance), entropy = _mean_and_covariance(cells, weights), 0.0
    for c in range(len(weights)):
        entropy -= weights[c] * math.log(weights[c] / cells[AREA, c] + 1e-300)
    determinant = covariance[0, 0] * covariance[1, 1] - covariance[0, 1] * covariance[0, 1]
    return mean, covariance, 1 + math.log(2 * math.pi * math.sqrt(determinant)) - entropy


@kernel
def _label_modes(cells: Floats) -> Ints:
    """Each cell's mode, numbered from 1, or 0. Basins are flooded from the top, and joined over shallow passes."""
    order = _densest_first(cells)
    boxes = np.empty((4, len(order)))
    for rank in range(len(order)):
        for row in range(4):
            boxes[row, rank] = cells[RHO + row, order[rank]]
    peaks, gaps = np.empty(len(order), np.int64), np.empty(len(order))  # peaks by rank: the lower, the denser
    for rank in range(len(order)):
        for above in range(rank):
            turn = abs(boxes[1, above] - boxes[1, rank])
            radial = abs(boxes[0, above] - boxes[0, rank]) - 1.001 * (boxes[2, above] + boxes[2, rank])
            angular = min(turn, 2 * math.pi - turn) - 1.001 * (boxes[3, above] + boxes[3, rank])
            gaps[above] = max(radial, angular)
        peaks[rank] = rank
        for above in range(rank):
            if gaps[above] <= 0:
                own, neighbour = _root(peaks, rank), _root(peaks, above)
                lower = max(own, neighbour)
                if cells[LOG_DENSITY, order[lower]] - cells[LOG_DENSITY, order[rank]] < VALLEY:
                    peaks[lower] = min(own, neighbour)
    modes = np.empty(cells.shape[1], np.int64)
    for c in range(len(modes)):
        modes[c] = 0
    for rank in range(len(order)):
        modes[order[rank]] = 1 + _root(peaks, rank)
    return modes


@kernel
def _densest_first(cells: Floats) -> Ints:
    """The cells that count, by Shell's sort, which compiles far sooner than NumPy's."""
    order, count = np.empty(cells.shape[1], np.int64), 0
    for c in range(len(order)):
        if cells[WEIGHT, c] > min(_SLIGHT, 0.5 / len(order)):
            order[count] = c
            count += 1
    gap = count
    while gap > 1:
        gap = gap // 3 + 1
        for start in range(gap, count):
            c, slot = order[start], start
            while slot >= gap and cells[LOG_DENSITY, order[slot - gap]] < cells[LOG_DENSITY, c]:
                order[slot] = order[slot - gap]
                slot -= gap
            order[slot] = c
    return order[:count]


@kernel
def _root(peaks: Ints, rank: int) -> int:
    while peaks[rank] != rank:
        rank = peaks[rank]
    return rank
