"""Where the optimiser may put an anchor."""

import math
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, kernel
from engine.planning.floor import Floor, encloses
from engine.scenario import Scenario


class Rules(NamedTuple):
    edges: Floats  # (E, 4)
    walls: Floats  # (W, 4)
    along_walls: bool
    resolution: float  # positions are rounded to this, so that they can be measured out
    standoff: float  # from a wall: an anchor exactly on one would see both its sides
    spacing: float  # from other anchors: the model blocks links one by one, which is false of stacked anchors


def rules_for(scene: Scenario, floor: Floor, along_walls: bool) -> Rules:
    resolution = 10.0 ** math.floor(math.log10(math.sqrt(floor.area) / 500))
    spacing = 0.2 * math.sqrt(floor.area / len(scene.anchors))
    return Rules(floor.edges, scene.layout.walls, along_walls, resolution, 5 * resolution, spacing)


@kernel
def mount(rules: Rules, x: float, y: float) -> tuple[float, float]:
    """A permitted spot near (x, y), or NaN if none was found."""
    x, y = np.rint(x / rules.resolution) * rules.resolution, np.rint(y / rules.resolution) * rules.resolution
    edge_x, edge_y, to_edge = _nearest(rules.edges, x, y)
    wall_x, wall_y, to_wall = _nearest(rules.walls, x, y)
    if not encloses(rules.edges, x, y) or (rules.along_walls and to_edge < to_wall - rules.standoff):
        x, y = edge_x, edge_y
    elif rules.along_walls or to_wall < rules.standoff:
        x, y = wall_x + (x - wall_x) * rules.standoff / to_wall, wall_y + (y - wall_y) * rules.standoff / to_wall
        if not encloses(rules.edges, x, y):
            return np.nan, np.nan
    if _nearest(rules.walls, x, y)[2] < 0.99 * rules.standoff:
        return np.nan, np.nan
    return x, y


@kernel
def crowded(rules: Rules, positions: Floats, anchor: int, x: float, y: float) -> bool:
    """Whether another anchor is too near (x, y)."""
    for other in range(len(positions)):
        if other != anchor and (positions[other, 0] - x) ** 2 + (positions[other, 1] - y) ** 2 < rules.spacing**2:
            return True
    return False


@kernel
def _nearest(segments: Floats, x: float, y: float) -> tuple[float, float, float]:
    """The nearest point on any segment, and its distance."""
    best_x, best_y, least = x, y, np.inf
    for i in range(len(segments)):
        x1, y1 = segments[i, 0], segments[i, 1]
        dx, dy = segments[i, 2] - x1, segments[i, 3] - y1
        along = min(max(((x - x1) * dx + (y - y1) * dy) / (dx * dx + dy * dy + 1e-30), 0.0), 1.0)
        square = (x1 - x + along * dx) ** 2 + (y1 - y + along * dy) ** 2
        if square < least:
            best_x, best_y, least = x1 + along * dx, y1 + along * dy, square
    return best_x, best_y, math.sqrt(least)
