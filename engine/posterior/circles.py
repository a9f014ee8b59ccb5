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
    knot = _SIDE - 1 + math.copysign(outward, offset)
    return min(knot, 2.0 * _SIDE - 3) if knot > 0 else 0.0  # NaN too stays inside the table


@kernel
def fraction_past(knot: np.uint32, offset: float) -> float:
    return (offset - KNOTS[knot]) * _INVERSE_GAPS[knot]


@kernel
def look_up(tables: Floats, i: int, knot: np.uint32, offset: float) -> float:
    return tables[i, knot] + (tables[i, knot + 1] - tables[i, knot]) * fraction_past(knot, offset)


@kernel
def place_points(circles: Floats, i: int, points: Floats, offsets: Floats, knots: Floats) -> None:
    """Where points, whose first two rows are x and y, fall in table i. A loop of its own, so that it vectorises."""
    x, y, lift = circles[i, ANCHOR_X], circles[i, ANCHOR_Y], circles[i, HEIGHT] ** 2
    radius, per_width = circles[i, RADIUS], 1 / circles[i, WIDTH]
    for p in range(len(offsets)):
        offset = (math.sqrt((points[0, p] - x) ** 2 + (points[1, p] - y) ** 2 + lift) - radius) * per_width
        offsets[p], knots[p] = offset, knot_below(offset)


@kernel
def look_up_all(circles: Floats, tables: Floats, points: Floats) -> Floats:
    """(circles, points) any table on the knots, at points whose first two rows are x and y."""
    count = points.shape[1]
    values, offsets, knots = np.empty((len(circles), count)), np.empty(count), np.empty(count)
    for i in range(len(circles)):
        place_points(circles, i, points, offsets, knots)
        for p in range(count):
            values[i, p] = look_up(tables, i, np.uint32(knots[p]), offsets[p])
    return values
