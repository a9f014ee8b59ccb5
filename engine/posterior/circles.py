"""Likelihoods that depend on the distance to an anchor alone, as tables.

`circles` has a row per anchor, with the columns below. Row i of `tables` holds that anchor's log-likelihood at the
slant distances RADIUS + WIDTH · KNOTS, which are dense at the circle and sparse far from it. Any function with one
peak will do.
"""

import math

import numpy as np

from engine.arrays import Floats, kernel

ANCHOR_X, ANCHOR_Y, HEIGHT, RADIUS, WIDTH = range(5)
CIRCLE_COLUMNS = 5

_SIDE, _CORE = 32, 5.0  # knots on each side; they are a third of a width apart at the circle, and reach 5,000 widths
_OUTWARD = _CORE * ((_SIDE / (_SIDE - np.arange(_SIDE))) ** 2 - 1)
KNOTS = np.concatenate([-_OUTWARD[:0:-1], _OUTWARD])
_INVERSE_GAPS = 1 / np.diff(KNOTS)


@kernel
def place_circle(circles: Floats, i: int, x: float, y: float, height: float, distance: float, width: float) -> int:
    """Fill in row i. Returns the first knot that is needed: no point is nearer than the anchor's height."""
    radius = max(distance, abs(height))
    circles[i, ANCHOR_X], circles[i, ANCHOR_Y], circles[i, HEIGHT] = x, y, height
    circles[i, RADIUS], circles[i, WIDTH] = radius, width
    return max(int(knot_below((abs(height) - radius) / width)) - 1, 0)


@kernel
def knot_below(offset: float) -> float:
    """The knot that starts the interval of `offset` widths from the circle, once it is rounded down."""
    outward = _SIDE - _SIDE * math.sqrt(_CORE / (_CORE + abs(offset)))
    return min(max(_SIDE - 1 + math.copysign(outward, offset), 0.0), 2.0 * _SIDE - 3)


@kernel
def fraction_past(knot: int, offset: float) -> float:
    return (offset - KNOTS[knot]) * _INVERSE_GAPS[knot]


@kernel
def look_up(tables: Floats, i: int, knot: int, offset: float) -> float:
    return tables[i, knot] + (tables[i, knot + 1] - tables[i, knot]) * fraction_past(knot, offset)


@kernel
def slant_distance(circles: Floats, i: int, x: float, y: float) -> float:
    return math.sqrt((x - circles[i, ANCHOR_X]) ** 2 + (y - circles[i, ANCHOR_Y]) ** 2 + circles[i, HEIGHT] ** 2)


@kernel
def interpolate(circles: Floats, tables: Floats, i: int, x: float, y: float) -> float:
    """Row i of any table on the knots, at a point."""
    offset = (slant_distance(circles, i, x, y) - circles[i, RADIUS]) / circles[i, WIDTH]
    return look_up(tables, i, int(knot_below(offset)), offset)


@kernel
def expectations(circles: Floats, probabilities: Floats, x: Floats, y: Floats, weights: Floats) -> Floats:
    """Each circle's table of probabilities, averaged over weighted points."""
    means = np.empty(len(circles))
    for i in range(len(circles)):
        total = 0.0
        for p in range(len(weights)):
            total += weights[p] * interpolate(circles, probabilities, i, x[p], y[p])
        means[i] = min(max(total, 0.0), 1.0)
    return means
