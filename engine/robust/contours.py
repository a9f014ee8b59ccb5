"""Highest-density regions of a cloud of replicates.

The density is a kernel estimate on a grid. The grid follows the shape of the cloud's core, and its cells and the kernel
widen with distance (by sinh), so far replicates neither blur the core nor fall off the grid.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from contourpy import ContourGenerator, contour_generator

from engine.arrays import Floats, kernel
from engine.regions import Region, checked_level

_BANDWIDTH = 1.5  # times Scott's rule: smoother outlines, and less credit to a replicate for its own bump
_REACH = 8  # the triweight kernel's radius in cells, which is three bandwidths
_EVEN = 4.0  # cells stay about even within this many of the core's standard deviations
_CORE = 6.0  # the core is within this many times the median squared distance: 98% of a Gaussian
_THINNEST = 0.005  # the core's least width, as a share of the radius that holds 95%
_FARTHEST = 1.5 / _THINNEST  # in the core's standard deviations, so the grid holds at least that 95%


@dataclass(frozen=True)
class Contours(Region):
    """The region of each level holds that share of the samples."""

    samples: Floats  # (P, 2)

    def level_at(self, point: Floats) -> float:
        grid = self._grid
        [density] = _interpolate(grid.density, grid.cells(np.array([point], dtype=float) - grid.origin) - grid.corner)
        return 1.0 - float(grid.sample_densities.searchsorted(density)) / len(self.samples)

    def outline(self, level: float) -> list[Floats]:
        return [self._grid.origin + np.asarray(ring) for ring in self._tracer.lines(self._threshold(level))]

    def area(self, level: float) -> float:
        return _area_above(self._grid.x, self._grid.y, self._grid.density, self._threshold(level))

    def _threshold(self, level: float) -> float:
        densities = self._grid.sample_densities
        return float(densities[-1 - min(max(int(checked_level(level) * len(densities) + 1e-9), 0), len(densities) - 1)])

    @cached_property
    def _grid(self) -> "_Grid":
        return _Grid(self.samples)

    @cached_property
    def _tracer(self) -> ContourGenerator:
        return contour_generator(self._grid.x, self._grid.y, self._grid.density, line_type="Separate")


class _Grid:
    """Positions are measured from `origin`, the samples' median."""

    def __init__(self, samples: Floats) -> None:
        count = len(samples)
        self.origin = np.sort(samples, axis=0)[count // 2]
        points = samples - self.origin
        self.frame = _core_frame(points, 1e-12 * (1 + math.hypot(*self.origin)))
        self.spacing = 3 * _BANDWIDTH * count ** (-1 / 6) / _REACH
        cells = self.cells(points)
        self.corner, self.x, self.y, self.density = _estimate_density(cells, self.frame, self.spacing)
        # Slightly lowered, so that coincident samples on a peak still get a ring; and above the zero of the grid's rim.
        at_samples = 0.995 * _interpolate(self.density, cells - self.corner)
        self.sample_densities = np.sort(np.maximum(at_samples, 1e-9))

    def cells(self, points: Floats) -> Floats:
        return _to_cells(points, self.frame, self.spacing)


def _core_frame(points: Floats, resolution: float) -> Floats:
    """The core's mean and the Cholesky factor of its covariance, as (x, y, l₁₁, l₂₁, l₂₂)."""
    distances = np.square(points) @ np.ones(2)
    middle, outer = len(points) // 2, int(0.95 * len(points))
    ordered = np.sort(distances)
    ridge = _THINNEST**2 * ordered[outer] + resolution**2
    _fit_core(points, distances, _CORE * ordered[middle], ridge)
    return _fit_core(points, distances, _CORE * np.sort(distances)[middle], ridge)


@kernel
def _whiten(frame: Floats, x: float, y: float) -> tuple[float, float]:
    along = (x - frame[0]) / frame[2]
    return along, (y - frame[1] - frame[3] * along) / frame[4]


@kernel
def _fit_core(points: Floats, distances: Floats, limit: float, ridge: float) -> Floats:
    """The frame of the points whose squared distance is within the limit. `distances` become those in the new frame."""
    count = sx = sy = sxx = sxy = syy = 0.0
    for i in range(len(points)):
        if distances[i] <= limit:
            x, y = points[i, 0], points[i, 1]
            count, sx, sy, sxx, sxy, syy = count + 1, sx + x, sy + y, sxx + x * x, sxy + x * y, syy + y * y
    frame = np.empty(5)
    frame[0], frame[1] = sx / count, sy / count
    frame[2] = math.sqrt(sxx / count - frame[0] * frame[0] + ridge)
    frame[3] = (sxy / count - frame[0] * frame[1]) / frame[2]
    frame[4] = math.sqrt(syy / count - frame[1] * frame[1] - frame[3] * frame[3] + ridge)
    for i in range(len(points)):
        along, across = _whiten(frame, points[i, 0], points[i, 1])
        distances[i] = along * along + across * across
    return frame


@kernel
def _to_cells(points: Floats, frame: Floats, spacing: float) -> Floats:
    cells = np.empty((len(points), 2))
    for i in range(len(points)):
        along, across = _whiten(frame, points[i, 0], points[i, 1])
        cells[i, 0] = _EVEN * math.asinh(along / _EVEN) / spacing
        cells[i, 1] = _EVEN * math.asinh(across / _EVEN) / spacing
    return cells


@kernel
def _estimate_density(cells: Floats, frame: Floats, spacing: float) -> tuple[Floats, Floats, Floats, Floats]:
    """The first node's cell, then every node's x, y and density. The density is zero on the rim, so rings close."""
    farthest = _EVEN * math.asinh(_FARTHEST / _EVEN) / spacing
    corner, last = np.empty(2), np.empty(2)
    for axis in range(2):
        low = high = 0.0
        for i in range(len(cells)):
            if max(abs(cells[i, 0]), abs(cells[i, 1])) < farthest:
                low, high = min(low, cells[i, axis]), max(high, cells[i, axis])
        corner[axis], last[axis] = math.floor(low) - _REACH - 1, math.floor(high) + _REACH + 2
    shape = int(last[0] - corner[0]) + 1, int(last[1] - corner[1]) + 1
    x, y, density = np.empty(shape), np.empty(shape), np.empty(shape)
    for a in range(shape[0]):
        for b in range(shape[1]):
            density[a, b] = 0.0

    bump = np.empty((2, 2 * _REACH))
    for i in range(len(cells)):
        if max(abs(cells[i, 0]), abs(cells[i, 1])) < farthest:
            for axis in range(2):
                offset = cells[i, axis] - math.floor(cells[i, axis]) + _REACH - 1
                for k in range(2 * _REACH):
                    room = 1.0 - ((k - offset) / _REACH) ** 2
                    bump[axis, k] = room * room * room
            first_a = np.uint64(math.floor(cells[i, 0]) - corner[0] - _REACH + 1)
            first_b = np.uint64(math.floor(cells[i, 1]) - corner[1] - _REACH + 1)
            for a in range(bump.shape[1]):
                height = bump[0, a]
                for b in range(bump.shape[1]):  # unsigned indices spare the test for negative ones, and vectorise
                    density[first_a + np.uint64(a), first_b + np.uint64(b)] += height * bump[1, b]

    across = np.empty((2, shape[1]))  # each column's place, and its cells' stretch
    for b in range(shape[1]):
        angle = (corner[1] + b) * spacing / _EVEN
        across[0, b], across[1, b] = _EVEN * math.sinh(angle), math.cosh(angle)
    for a in range(shape[0]):
        angle = (corner[0] + a) * spacing / _EVEN
        along, stretch = _EVEN * math.sinh(angle), math.cosh(angle)
        for b in range(shape[1]):
            x[a, b] = frame[0] + frame[2] * along
            y[a, b] = frame[1] + frame[3] * along + frame[4] * across[0, b]
            density[a, b] /= stretch * across[1, b]
    return corner, x, y, density


@kernel
def _interpolate(density: Floats, cells: Floats) -> Floats:
    values = np.empty(len(cells))
    for i in range(len(cells)):
        values[i] = 0.0
        if 0 <= cells[i, 0] < density.shape[0] - 1 and 0 <= cells[i, 1] < density.shape[1] - 1:
            a, b = int(cells[i, 0]), int(cells[i, 1])
            s, t = cells[i, 0] - a, cells[i, 1] - b
            near = (1 - t) * density[a, b] + t * density[a, b + 1]
            far = (1 - t) * density[a + 1, b] + t * density[a + 1, b + 1]
            values[i] = (1 - s) * near + s * far
    return values


@kernel
def _area_above(x: Floats, y: Floats, density: Floats, threshold: float) -> float:
    """A cell that the contour crosses counts in part, by its node's distance from the contour."""
    area = 0.0
    for a in range(1, density.shape[0] - 1):
        for b in range(1, density.shape[1] - 1):
            along, across = density[a + 1, b] - density[a - 1, b], density[a, b + 1] - density[a, b - 1]
            inside = 0.5 + 2 * (density[a, b] - threshold) / math.sqrt(along * along + across * across + 1e-300)
            if inside > 0.0:
                area += min(inside, 1.0) * (x[a + 1, b] - x[a - 1, b]) * (y[a, b + 1] - y[a, b - 1]) / 4
    return area
