"""Highest-density regions of any density in the plane: ellipses, arcs, rings or islands."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.arrays import Bools, Floats
from engine.regions import Region, checked_level

_MARKS = 18  # an outline is traced on about three times as many grid lines each way


@dataclass(frozen=True, eq=False)
class DensityRegion(Region):
    """From a log-density, known up to a constant, and points that carry its mass: cells or importance samples."""

    log_density: Callable[[Floats], Floats]  # (n, 2) -> (n,)
    points: Floats  # (P, 2)
    log_densities: Floats  # (P,) at the points
    weights: Floats  # (P,) summing to 1
    areas: Floats  # (P,) that the points stand for: weight ÷ normalised density
    pole: Floats  # (2,) outlines are traced in polar coordinates about it, so arcs and rings about it are sharp

    def level_at(self, point: Floats) -> float:
        [value] = self.log_density(np.array([point], dtype=float))
        depths, levels, _ = self._ranking
        return float(np.interp(-value, depths, levels, left=0.0, right=1.0))

    def area(self, level: float) -> float:
        _, levels, areas = self._ranking
        return float(np.interp(checked_level(level), levels, areas))

    def outline(self, level: float) -> list[Floats]:
        from contourpy import contour_generator

        depths, levels, _ = self._ranking
        depth = np.interp(checked_level(level), levels, depths)
        radii, angles = self._grid(self.log_densities >= -depth - 1.5)
        values = self.log_density(self._to_plane(*np.meshgrid(radii, angles))).reshape(len(angles), len(radii))
        values[:, -1] = np.minimum(values[:, -1], -depth - 1)  # so that every line closes
        lines = contour_generator(radii, angles, values).lines(-depth)
        return [self._to_plane(*np.vstack([line, line[:1]]).T) for line in map(np.asarray, lines)]

    @cached_property
    def _ranking(self) -> tuple[Floats, Floats, Floats]:
        """Minus the log-density, rising, with the mass and the area that lie above each value."""
        order = np.argsort(-self.log_densities)
        weights, areas = self.weights[order], self.areas[order]
        return -self.log_densities[order], weights.cumsum() - weights / 2, areas.cumsum() - areas / 2

    def _grid(self, near: Bools) -> tuple[Floats, Floats]:
        """Radii and angles, dense where the points are. The angles start in the widest gap between the points."""
        x, y = (self.points[near] - self.pole).T
        angles = np.sort(np.arctan2(y, x))
        gaps = np.diff(angles, append=angles[0] + 2 * np.pi)
        seam = angles[gaps.argmax()] + gaps.max() / 2
        radii = np.hypot(x, y)
        outer = 2 * radii.max() + np.sqrt(self.areas[near].max())
        turns = _lines_through((angles - seam) % (2 * np.pi), 2 * np.pi)
        return _lines_through(radii, outer), seam + np.union1d(turns, np.linspace(0, 2 * np.pi, 37))

    def _to_plane(self, radii: Floats, angles: Floats) -> Floats:
        return self.pole + np.column_stack([(radii * np.cos(angles)).ravel(), (radii * np.sin(angles)).ravel()])


def _lines_through(values: Floats, end: float) -> Floats:
    """Grid lines from 0 to `end` that follow the values, with a margin round each cluster of them."""
    marks = np.unique(np.sort(values)[np.arange(_MARKS + 1) * (len(values) - 1) // _MARKS])
    step = np.median(np.diff(marks)) if len(marks) > 1 else end / 100
    marks = np.concatenate([[0], marks, [end]])
    margins = step * 3.0 ** np.arange(4)
    gap, margin = np.nonzero(np.diff(marks)[:, None] > 3 * margins)
    marks = np.unique(np.concatenate([marks, marks[gap] + margins[margin], marks[gap + 1] - margins[margin]]))
    return np.interp(np.arange(3 * len(marks) - 2) / 3, np.arange(len(marks)), marks)
