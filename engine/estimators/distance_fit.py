"""The position that best fits one weighted distance per anchor: what least squares, EM and the swarms come down to.

`circles` is (5, M): each anchor's x, y and height, the distance wanted from it, and that distance's weight.
`pull` is the precision of a round Gaussian prior at the origin, or zero.
"""

import math

import numpy as np

from engine.arrays import Floats, kernel

X, Y, HEIGHT, RADIUS, WEIGHT = range(5)
_SEARCHED_CIRCLES, _STARTS_PER_CIRCLE = 6, 6


@kernel
def empty_circles(anchors: Floats, heights: Floats, x: float, y: float) -> Floats:
    """The anchors as seen from (x, y), with no distances yet."""
    circles = np.zeros((5, len(anchors)))
    for i in range(len(anchors)):
        circles[X, i], circles[Y, i], circles[HEIGHT, i] = anchors[i, 0] - x, anchors[i, 1] - y, heights[i]
    return circles


@kernel
def distance(circles: Floats, i: int, x: float, y: float) -> float:
    dx, dy, dz = x - circles[X, i], y - circles[Y, i], circles[HEIGHT, i]
    return math.sqrt(dx * dx + dy * dy + dz * dz)


@kernel
def misfit(circles: Floats, pull: float, x: float, y: float) -> float:
    total = pull * (x * x + y * y)
    for i in range(circles.shape[1]):
        residual = distance(circles, i, x, y) - circles[RADIUS, i]
        total += circles[WEIGHT, i] * residual * residual
    return total


@kernel
def newton_step(circles: Floats, pull: float, x: float, y: float) -> tuple[float, float, float]:
    """A step that lowers the misfit, and by how much: Newton's where the misfit curves upwards, else a damped one."""
    slope_x, slope_y, xx, xy, yy, stiffness = pull * x, pull * y, pull, 0.0, pull, pull
    for i in range(circles.shape[1]):
        length, weight = distance(circles, i, x, y), circles[WEIGHT, i]
        stiffness += weight
        if length > 0:
            dx, dy, shrink = x - circles[X, i], y - circles[Y, i], circles[RADIUS, i] / length
            across, along = weight * (1 - shrink), weight * shrink / (length * length)
            slope_x, slope_y = slope_x + across * dx, slope_y + across * dy
            xx, xy, yy = xx + across + along * dx * dx, xy + along * dx * dy, yy + across + along * dy * dy
    lowest_curvature = 0.5 * (xx + yy - math.sqrt((xx - yy) * (xx - yy) + 4 * xy * xy))
    damping = max(-2 * lowest_curvature, 0.0) + 1e-12 * stiffness
    before = misfit(circles, pull, x, y)
    for _ in range(24):
        determinant = (xx + damping) * (yy + damping) - xy * xy
        next_x = x - ((yy + damping) * slope_x - xy * slope_y) / determinant
        next_y = y - ((xx + damping) * slope_y - xy * slope_x) / determinant
        gain = before - misfit(circles, pull, next_x, next_y)
        if gain >= 0:
            return next_x, next_y, gain
        if gain > -1e-13 * before:  # rounding: this is the bottom
            break
        damping = 4 * damping + abs(lowest_curvature)
    return x, y, 0.0


@kernel
def local_minima(circles: Floats, pull: float) -> Floats:
    """(starts, 3): x, y and the misfit after descending from points all round the smallest circles."""
    minima = np.empty((_SEARCHED_CIRCLES * _STARTS_PER_CIRCLE, 3))
    searched = np.zeros(circles.shape[1], np.bool_)
    row = 0
    while row < len(minima):
        smallest = -1
        for i in range(circles.shape[1]):
            unseen = circles[WEIGHT, i] > 0 and not searched[i]
            if unseen and (smallest < 0 or circles[RADIUS, i] < circles[RADIUS, smallest]):
                smallest = i
        if smallest < 0:
            break
        searched[smallest] = True
        radius = abs(circles[RADIUS, smallest])
        radius = max(math.sqrt(max(radius * radius - circles[HEIGHT, smallest] ** 2, 0.0)), 0.1 * radius)
        for start in range(_STARTS_PER_CIRCLE):
            angle = 2 * math.pi * start / _STARTS_PER_CIRCLE + 0.1 * row + 0.3  # off any axis of symmetry
            x, y = circles[X, smallest] + radius * math.cos(angle), circles[Y, smallest] + radius * math.sin(angle)
            for _ in range(500):
                x, y, gain = newton_step(circles, pull, x, y)
                minima[row + start, 0], minima[row + start, 1] = x, y
                minima[row + start, 2] = misfit(circles, pull, x, y)
                if gain <= 1e-12 * minima[row + start, 2]:
                    break
        row += _STARTS_PER_CIRCLE
    return minima[:row]
