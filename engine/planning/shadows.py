"""Which cells the walls hide from an anchor: `engine.walls.crosses` for a whole grid, a row at a time.

A wall's shadow is convex, so it meets each row in one run of cells. The work grows with rows × walls, not with
cells × walls.
"""

import numpy as np

from engine.arrays import Floats, Ints, kernel
from engine.planning.floor import Floor

_MOUNTED = 1e-6  # as in `crosses`: a link that passes a wall this near its end is not cut
_SEAM = 1e-9  # of a cell, so that rounding lets no light between two walls that meet


@kernel
def cast_shadows(floor: Floor, walls: Floats, x: float, y: float, depth: Ints) -> None:
    """Fill the flattened grid `depth`, which has one spare entry, with the number of walls in front of each cell."""
    for cell in range(len(depth)):
        depth[cell] = 0
    first, last = np.empty(floor.rows), np.empty(floor.rows)
    # In cells, from the anchor: (column + x0, row + y0) is a cell's centre.
    x0, y0 = (floor.left - x) / floor.cell_width + 0.5, (floor.bottom - y) / floor.cell_height + 0.5
    for i in range(len(walls)):
        x1, y1 = (walls[i, 0] - x) / floor.cell_width, (walls[i, 1] - y) / floor.cell_height
        x2, y2 = (walls[i, 2] - x) / floor.cell_width, (walls[i, 3] - y) / floor.cell_height
        turn = x1 * y2 - y1 * x2
        if turn == 0:
            continue
        if turn < 0:
            x1, y1, x2, y2, turn = x2, y2, x1, y1, -turn
        for row in range(floor.rows):
            first[row], last[row] = x0, x0 + floor.columns - 1
        _clip(first, last, y0, -y1, x1, 0.0)  # between the rays through the wall's two ends
        _clip(first, last, y0, y2, -x2, 0.0)
        _clip(first, last, y0, y2 - y1, x1 - x2, turn / (1 - _MOUNTED))  # beyond the wall
        _clip(first, last, y0, y1 - y2, x2 - x1, -turn / _MOUNTED)
        for row in range(floor.rows):
            start, stop = np.ceil(first[row] - x0 - _SEAM), np.floor(last[row] - x0 + _SEAM) + 1
            if start < stop:
                depth[row * floor.columns + int(max(start, 0.0))] += 1
                depth[row * floor.columns + int(min(stop, floor.columns))] -= 1
    running = 0
    for cell in range(len(depth)):
        running += depth[cell]
        depth[cell] = running


@kernel
def _clip(first: Floats, last: Floats, y0: float, a: float, b: float, c: float) -> None:
    """Narrow each row's run to where a·x + b·y ≥ c."""
    if a > 0:
        for row in range(len(first)):
            first[row] = max(first[row], (c - b * (row + y0)) / a)
    elif a < 0:
        for row in range(len(last)):
            last[row] = min(last[row], (c - b * (row + y0)) / a)
    else:
        for row in range(len(last)):
            last[row] = last[row] if b * (row + y0) >= c else -np.inf
