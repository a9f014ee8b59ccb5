"""The floor to be covered, cut into cells."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Ints, kernel
from engine.errors import InputError
from engine.scenario import Scenario

CELLS = 10_000
Outline = tuple[tuple[float, float], ...]


class Floor(NamedTuple):
    """A grid over the outline's bounding box, and the P places: the centres of the cells inside the outline."""

    edges: Floats  # (E, 4) the outline, laid out as walls are
    left: float
    bottom: float
    cell_width: float
    cell_height: float
    columns: int
    rows: int
    cells: Ints  # (P,) each place's index in the flattened grid
    x: Floats  # (P,)
    y: Floats  # (P,)

    @property
    def width(self) -> float:
        return self.columns * self.cell_width

    @property
    def height(self) -> float:
        return self.rows * self.cell_height

    @property
    def area(self) -> float:
        return len(self.cells) * self.cell_width * self.cell_height

    def image(self, values: Floats) -> Floats:
        """(rows, columns), from the bottom up, of a value per place. NaN is off the floor."""
        image = np.full(self.rows * self.columns, np.nan)
        image[self.cells] = values
        return image.reshape(self.rows, self.columns)


def outline_of(scene: Scenario) -> Outline:
    """The scene's `area` or else the box around its anchors, widened if they are nearly in a line."""
    if scene.area is not None:
        return scene.area
    low, high = scene.layout.anchors.min(axis=0), scene.layout.anchors.max(axis=0)
    least = (high - low).max() / 4 or 10 * scene.los_std
    margin = np.maximum(max(least, 0.01) - (high - low), 0) / 2
    (left, bottom), (right, top) = (low - margin).tolist(), (high + margin).tolist()
    return (left, bottom), (right, bottom), (right, top), (left, top)


def floor_of(scene: Scenario, places: int = CELLS) -> Floor:
    """With about that many places, in cells as square as the box allows."""
    return _divide(outline_of(scene), places)


@lru_cache(maxsize=32)
def _divide(outline: Outline, places: int) -> Floor:
    corners = np.array(outline, dtype=float)
    edges = np.hstack([corners, np.roll(corners, -1, axis=0)])
    if np.ptp(corners, axis=0).min() > 1e-6:
        floor = _grid(edges, places)
        filled = len(floor.cells) / (floor.rows * floor.columns)
        if filled < 0.9:
            floor = _grid(edges, places / max(filled, places / (10 * CELLS)))  # a thin floor in a wide box
        if len(floor.cells):
            return floor
    raise InputError("area: this outline encloses no floor, or too thin a strip to map.")


def _grid(edges: Floats, count: float) -> Floor:
    (left, bottom), (width, height) = edges[:, :2].min(axis=0).tolist(), np.ptp(edges[:, :2], axis=0).tolist()
    rows = max(round(min(math.sqrt(count * height / width), count)), 1)
    columns = max(round(count / rows), 1)
    row, column = np.divmod(np.arange(rows * columns), columns)
    x, y = left + (column + 0.5) * (width / columns), bottom + (row + 0.5) * (height / rows)
    cells = np.flatnonzero(_enclosed(edges, x, y))
    return Floor(edges, left, bottom, width / columns, height / rows, columns, rows, cells, x[cells], y[cells])


@kernel
def encloses(edges: Floats, x: float, y: float) -> bool:
    """By the even-odd rule."""
    inside = False
    for i in range(len(edges)):
        x1, y1, x2, y2 = edges[i, 0], edges[i, 1], edges[i, 2], edges[i, 3]
        if (y1 > y) != (y2 > y) and x - x1 < (y - y1) * (x2 - x1) / (y2 - y1):
            inside = not inside
    return inside


@kernel
def _enclosed(edges: Floats, x: Floats, y: Floats) -> Floats:
    inside = np.empty(len(x))
    for i in range(len(x)):
        inside[i] = encloses(edges, x[i], y[i])
    return inside
