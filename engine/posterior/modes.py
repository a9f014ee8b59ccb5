"""From an integrated posterior to one place, or two."""

import math

import numpy as np

from engine.arrays import Floats, Ints, kernel
from engine.posterior.cells import AREA, LOG_DENSITY, RHO, WEIGHT, X, Y
from engine.regions import Ellipse

AMBIGUOUS_SHARE = 0.2
VALLEY = 2.0  # nats by which the density must dip between two modes, below the lower one
_ONE_HUMP = 0.15  # a density with a valley falls further short of a Gaussian's entropy than this
_SLIGHT = 2e-4  # cells that hold less belong to no mode


def summarise(cells: Floats) -> tuple[Floats, Floats, Floats | None, Floats]:
    """The position, the second moments about it, a second place that holds 20% if any, and the main mode's weights.

    The position is the posterior mean or, if that lies between modes, the mean of the heaviest.
    """
    mean, covariance, gap = moments(cells, cells[WEIGHT])
    if gap < _ONE_HUMP:
        return mean, covariance, None, cells[WEIGHT]
    modes = _label_modes(cells)
    shares = np.bincount(modes, cells[WEIGHT], minlength=3)
    shares[0] = 0
    other, main = shares.argsort()[-2:].tolist()
    weights = cells[WEIGHT] * (modes == main) / shares[main]
    if not shares[other]:
        return mean, covariance, None, weights

    centre, spread, _ = moments(cells, weights)
    second = None
    if shares[other] >= AMBIGUOUS_SHARE:
        second = moments(cells, cells[WEIGHT] * (modes == other) / shares[other])[0]
    elif Ellipse(centre, spread).contains(mean, 0.9):
        return mean, covariance, None, weights
    return centre, covariance + np.outer(centre - mean, centre - mean), second, weights


@kernel
def moments(cells: Floats, weights: Floats) -> tuple[Floats, Floats, float]:
    """The mean, the covariance, and the nats by which the entropy falls short of a Gaussian's."""
    x = y = xx = xy = yy = entropy = 0.0
    for c in range(len(weights)):
        x += weights[c] * cells[X, c]
        y += weights[c] * cells[Y, c]
    for c in range(len(weights)):
        dx, dy = cells[X, c] - x, cells[Y, c] - y
        xx, xy, yy = xx + weights[c] * dx * dx, xy + weights[c] * dx * dy, yy + weights[c] * dy * dy
        entropy -= weights[c] * math.log(weights[c] / cells[AREA, c] + 1e-300)
    mean, covariance = np.empty(2), np.empty((2, 2))
    mean[0], mean[1] = x, y
    covariance[0, 0], covariance[0, 1], covariance[1, 0], covariance[1, 1] = xx, xy, xy, yy
    return mean, covariance, 1 + math.log(2 * math.pi * math.sqrt(xx * yy - xy * xy)) - entropy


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
