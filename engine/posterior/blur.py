"""A posterior's cells, blurred by a further Gaussian error, as a smooth density with its own sample."""

import math

import numpy as np

from engine.arrays import Floats, kernel
from engine.posterior.cells import AREA, HALF_RHO, RHO, WEIGHT, X, Y

_CELL_SPREAD = 0.7  # of a cell's half-width: a little over a box's own 0.58, so that neighbours blend
_COUNT = 96
# An evenly spread sample of a standard Gaussian, in an order that is unrelated to its radii and angles.
_STEPS = np.arange(_COUNT)
_RADII = np.sqrt(-2 * np.log(((_STEPS * 37) % _COUNT + 0.5) / _COUNT))
_NORMALS = _RADII * np.array([np.cos(_STEPS * 2 * np.pi * 2**0.5), np.sin(_STEPS * 2 * np.pi * 2**0.5)])


@kernel
def blur(cells: Floats, pole: Floats, position: Floats, extra: Floats) -> tuple[Floats, Floats]:
    """A bump per cell, and (2, n) points that sample their sum evenly.

    `extra` is the further error's covariance at `position`; elsewhere it turns with the bearing from the pole.
    """
    bearing = math.atan2(position[1] - pole[1], position[0] - pole[0])
    cos, sin = math.cos(bearing), math.sin(bearing)
    radial = extra[0, 0] * cos * cos + 2 * extra[0, 1] * cos * sin + extra[1, 1] * sin * sin
    mixed = (extra[1, 1] - extra[0, 0]) * cos * sin + extra[0, 1] * (cos * cos - sin * sin)
    sideways = extra[0, 0] + extra[1, 1] - radial
    bumps, points = np.empty((6, cells.shape[1])), np.empty((2, _COUNT))
    drawn, passed = 0, 0.0
    for c in range(cells.shape[1]):
        cos, sin = (cells[X, c] - pole[0]) / cells[RHO, c], (cells[Y, c] - pole[1]) / cells[RHO, c]
        along = radial + (_CELL_SPREAD * cells[HALF_RHO, c]) ** 2
        across = sideways + (_CELL_SPREAD * cells[AREA, c] / (4 * cells[HALF_RHO, c])) ** 2
        xx = along * cos * cos - 2 * mixed * cos * sin + across * sin * sin
        xy = (along - across) * cos * sin + mixed * (cos * cos - sin * sin)
        yy, determinant = along + across - xx, along * across - mixed * mixed
        bumps[0, c], bumps[1, c], bumps[2, c] = cells[X, c], cells[Y, c], cells[WEIGHT, c] / math.sqrt(determinant)
        bumps[3, c], bumps[4, c], bumps[5, c] = yy / determinant, -2 * xy / determinant, xx / determinant
        passed += cells[WEIGHT, c] * _COUNT
        while drawn + 0.5 < passed:
            first, second = _NORMALS[0, drawn], _NORMALS[1, drawn]
            points[0, drawn] = cells[X, c] + math.sqrt(xx) * first
            points[1, drawn] = cells[Y, c] + (xy * first + math.sqrt(determinant) * second) / math.sqrt(xx)
            drawn += 1
    return bumps, points


@kernel
def blurred_density(bumps: Floats, points: Floats) -> Floats:
    """At points (2, n). Each bump is (1 − q/36)¹⁶, which has a Gaussian's covariance and needs no exponential."""
    densities = np.empty(points.shape[1])
    for p in range(len(densities)):
        total, x, y = 0.0, points[0, p], points[1, p]
        for c in range(bumps.shape[1]):
            dx, dy = x - bumps[0, c], y - bumps[1, c]
            base = max(1 - (dx * (bumps[3, c] * dx + bumps[4, c] * dy) + bumps[5, c] * dy * dy) / 36, 0.0)
            total += bumps[2, c] * base**16
        densities[p] = total * 17 / (36 * math.pi) + 1e-300
    return densities
