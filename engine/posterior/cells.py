"""Integrate a product of circles and a Gaussian prior over the plane, by splitting cells where the mass may be.

Cells are boxes in polar coordinates about the nearest anchor, so a ring or an arc needs few. A cell is split while an
upper bound on its mass is too large a share of the whole: no mode can hide in a cell, however narrow it is.
"""

import math

import numpy as np

from engine.arrays import Floats, kernel
from engine.fast_math import cos_sin, decay, logarithm
from engine.posterior.circles import ANCHOR_X, ANCHOR_Y, HEIGHT, KNOTS, RADIUS, WIDTH, knot_below, look_up, look_up_all

# The rows of `cells`, which has a column per cell. RHO and ANGLE are about the pole; WEIGHT sums to 1.
X, Y, RHO, ANGLE, HALF_RHO, HALF_ANGLE, LOG_DENSITY, WEIGHT, AREA = range(9)
_BOUND, _RADIAL, _ANGULAR, _COS, _SIN, _OFFSET, _KNOT, _BEST_OFFSET, _BEST_KNOT = range(9, 18)
_ROWS = 18

NO_PRIOR = np.zeros(5)  # a prior is its mean, then the xx, xy and yy of its precision
_TEMPER = 0.7  # cells share out density ** _TEMPER equally, which resolves the tails that set the 99% region
_ROUND = 2.5  # a round splits the cells whose bound is within this many nats of the largest
_BATCH = 200  # not a power of two, which would put all rows in the same cache lines
_MOST_CELLS = 24  # times the resolution


@kernel
def pole_of(circles: Floats) -> int:
    """The smallest circle. Ties go by position, so that the anchors' order does not matter."""
    pole = 0
    for i in range(1, len(circles)):
        gap = circles[i, RADIUS] - circles[pole, RADIUS]
        if gap == 0:
            gap = circles[i, ANCHOR_X] - circles[pole, ANCHOR_X]
        if gap == 0:
            gap = circles[i, ANCHOR_Y] - circles[pole, ANCHOR_Y]
        if gap < 0:
            pole = i
    return pole


@kernel
def integrate(circles: Floats, tables: Floats, prior: Floats, resolution: int) -> Floats:
    """The cells that hold the posterior, each about 1/`resolution` of it or less."""
    pole = pole_of(circles)
    peaks = _peaks(tables)
    most = _MOST_CELLS * resolution
    cells, batch = np.empty((_BOUND + 3, most + 2 * _BATCH + 9)), np.empty((_ROWS, _BATCH))
    half_rho = 0.25 * _outer_radius(circles, pole, prior)
    fresh = 0
    for ring in range(2):
        for sector in range(8):
            _set_box(batch, fresh, (2 * ring + 1) * half_rho, (sector - 3.5) * math.pi / 4, half_rho, math.pi / 8)
            fresh += 1

    count, log_unit, total = 0, -np.inf, 0.0  # the tempered mass is total · exp(log_unit)
    while fresh:
        _evaluate(batch, fresh, circles, tables, peaks, pole, prior)
        for j in range(fresh):
            if batch[WEIGHT, j] > log_unit:
                total *= decay(batch[WEIGHT, j] - log_unit)
                log_unit = batch[WEIGHT, j]
        for j in range(fresh):
            total += decay(log_unit - batch[WEIGHT, j])
        for row in range(len(cells)):
            for j in range(fresh):
                cells[row, count + j] = batch[row, j]
        count += fresh

        largest = -np.inf
        for c in range(count):
            largest = max(largest, cells[_BOUND, c])
        limit = max(largest - _ROUND, log_unit + math.log(max(total, 1e-14) / resolution))
        fresh = 0
        for c in range(count - 1, -1, -1):
            if cells[_BOUND, c] > limit and fresh + 4 <= _BATCH and count + fresh < most:
                total -= decay(log_unit - cells[WEIGHT, c])
                fresh = _split(cells, c, batch, fresh)
                count -= 1
                for row in range(len(cells)):
                    cells[row, c] = cells[row, count]
    return _weigh(cells, count)


def log_evidence(cells: Floats) -> float:
    """The log of the integral."""
    return float(cells[LOG_DENSITY, 0] - math.log(cells[WEIGHT, 0] / cells[AREA, 0]))


@kernel
def log_posterior(circles: Floats, tables: Floats, prior: Floats, points: Floats) -> Floats:
    """At points (2, n), on the scale of the cells' LOG_DENSITY."""
    terms, totals = look_up_all(circles, tables, points), np.empty(points.shape[1])
    for p in range(len(totals)):
        totals[p] = _log_prior(prior, points[0, p], points[1, p])
    for i in range(len(circles)):
        for p in range(len(totals)):
            totals[p] += terms[i, p]
    return totals


@kernel
def _log_prior(prior: Floats, x: float, y: float) -> float:
    dx, dy = x - prior[0], y - prior[1]
    return -0.5 * (prior[2] * dx * dx + 2 * prior[3] * dx * dy + prior[4] * dy * dy)


@kernel
def _peaks(tables: Floats) -> Floats:
    peaks = np.empty(len(tables))
    for i in range(len(tables)):
        best = 0
        for knot in range(len(KNOTS)):
            if tables[i, knot] >= tables[i, best]:
                best = knot
        peaks[i] = KNOTS[best]
    return peaks


@kernel
def _outer_radius(circles: Floats, pole: int, prior: Floats) -> float:
    x, y, radius = circles[pole, ANCHOR_X], circles[pole, ANCHOR_Y], 0.0
    for i in range(len(circles)):
        apart = math.hypot(circles[i, ANCHOR_X] - x, circles[i, ANCHOR_Y] - y)
        radius = max(radius, apart + circles[i, RADIUS] + 8 * circles[i, WIDTH])
    determinant = prior[2] * prior[4] - prior[3] ** 2
    if determinant > 0:
        spread = math.sqrt((prior[2] + prior[4]) / determinant)
        radius = max(radius, math.hypot(prior[0] - x, prior[1] - y) + 6 * spread)
    return radius


@kernel
def _set_box(batch: Floats, j: int, rho: float, angle: float, half_rho: float, half_angle: float) -> None:
    batch[RHO, j], batch[ANGLE, j], batch[HALF_RHO, j], batch[HALF_ANGLE, j] = rho, angle, half_rho, half_angle


@kernel
def _split(cells: Floats, c: int, batch: Floats, fresh: int) -> int:
    """Halve a cell in the direction in which the density can change most, or in both."""
    rings = 2 if 1.5 * cells[_RADIAL, c] > cells[_ANGULAR, c] else 1
    sectors = 2 if rings == 1 or 1.5 * cells[_ANGULAR, c] > cells[_RADIAL, c] else 1
    half_rho, half_angle = cells[HALF_RHO, c] / rings, cells[HALF_ANGLE, c] / sectors
    for ring in range(rings):
        for sector in range(sectors):
            rho = cells[RHO, c] + (2 * ring + 1 - rings) * half_rho
            _set_box(batch, fresh, rho, cells[ANGLE, c] + (2 * sector + 1 - sectors) * half_angle, half_rho, half_angle)
            fresh += 1
    return fresh


@kernel
def _evaluate(
    batch: Floats, count: int, circles: Floats, tables: Floats, peaks: Floats, pole: int, prior: Floats
) -> None:
    """Each cell's log-density at its centre, its tempered log-mass (in WEIGHT) and an upper bound on that."""
    pole_x, pole_y = circles[pole, ANCHOR_X], circles[pole, ANCHOR_Y]
    steepness = math.sqrt(max(prior[2], prior[4]) + abs(prior[3]))
    for j in range(count):
        batch[_COS, j], batch[_SIN, j] = cos_sin(batch[ANGLE, j])
    for j in range(count):
        x, y = pole_x + batch[RHO, j] * batch[_COS, j], pole_y + batch[RHO, j] * batch[_SIN, j]
        batch[X, j], batch[Y, j] = x, y
        radial = steepness * batch[HALF_RHO, j]
        angular = steepness * batch[HALF_ANGLE, j] * (batch[RHO, j] + batch[HALF_RHO, j])
        batch[LOG_DENSITY, j] = _log_prior(prior, x, y)
        batch[_BOUND, j] = (
            -0.5 * max(math.sqrt(abs(2 * batch[LOG_DENSITY, j])) - math.sqrt(radial**2 + angular**2), 0.0) ** 2
        )
        batch[_RADIAL, j], batch[_ANGULAR, j] = radial, angular + 4 * batch[HALF_ANGLE, j]  # even a ring needs sectors
    for i in range(len(circles)):
        _reach(batch, count, circles, i, circles[i, ANCHOR_X] - pole_x, circles[i, ANCHOR_Y] - pole_y, peaks[i])
        for j in range(count):
            value = look_up(tables, i, np.uint32(batch[_KNOT, j]), batch[_OFFSET, j])
            batch[LOG_DENSITY, j] += value
            batch[_BOUND, j] += max(value, look_up(tables, i, np.uint32(batch[_BEST_KNOT, j]), batch[_BEST_OFFSET, j]))
    for j in range(count):
        batch[AREA, j] = 4 * batch[RHO, j] * batch[HALF_RHO, j] * batch[HALF_ANGLE, j]
        log_area = logarithm(batch[AREA, j])
        batch[WEIGHT, j] = _TEMPER * batch[LOG_DENSITY, j] + log_area
        batch[_BOUND, j] = _TEMPER * batch[_BOUND, j] + log_area


@kernel
def _reach(batch: Floats, count: int, circles: Floats, i: int, x: float, y: float, peak: float) -> None:
    """Where each cell's centre falls in table i, and the nearest that any of its points comes to the table's peak."""
    apart, lift = math.hypot(x, y), circles[i, HEIGHT] ** 2
    radius, per_width = circles[i, RADIUS], 1 / circles[i, WIDTH]
    for j in range(count):
        rho, half_rho, half_angle = batch[RHO, j], batch[HALF_RHO, j], batch[HALF_ANGLE, j]
        along = rho - x * batch[_COS, j] - y * batch[_SIN, j]
        across = abs(x * batch[_SIN, j] - y * batch[_COS, j])
        distance = math.sqrt(along * along + across * across + lift) + 1e-300
        turn, outer, inverse = apart * half_angle, rho + half_rho, 1 / distance
        radial = per_width * half_rho * min((abs(along) + half_rho + turn) * inverse, 1.0)
        angular = per_width * half_angle * min(outer * (across + turn) * inverse, min(outer, apart))
        offset = (distance - radius) * per_width
        best = min(max(peak, offset - radial - angular), offset + radial + angular)
        batch[_OFFSET, j], batch[_KNOT, j] = offset, knot_below(offset)
        batch[_BEST_OFFSET, j], batch[_BEST_KNOT, j] = best, knot_below(best)
        batch[_RADIAL, j] += radial
        batch[_ANGULAR, j] += angular


@kernel
def _weigh(cells: Floats, count: int) -> Floats:
    """Normalise, and drop the cells that hold next to nothing."""
    top, total, kept = -np.inf, 0.0, 0
    for c in range(count):
        cells[WEIGHT, c] += (1 - _TEMPER) * cells[LOG_DENSITY, c]
        top = max(top, cells[WEIGHT, c])
    for c in range(count):
        if cells[WEIGHT, c] > top - 9:
            cells[WEIGHT, c] = math.exp(cells[WEIGHT, c] - top)
            total += cells[WEIGHT, c]
            for row in range(AREA + 1):
                cells[row, kept] = cells[row, c]
            kept += 1
    result = np.empty((AREA + 1, kept))
    for c in range(kept):
        cells[WEIGHT, c] /= total
        for row in range(AREA + 1):
            result[row, c] = cells[row, c]
    return result
