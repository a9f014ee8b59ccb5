"""Which links a wall cuts."""

import numpy as np

from engine.arrays import Bools, Floats, kernel


@kernel
def crosses(x1: float, y1: float, x2: float, y2: float, wall: Floats) -> bool:
    """Whether the link passes through the wall. Ending on it, at a wall-mounted anchor, is not passing."""
    link_x, link_y, wall_x, wall_y = x2 - x1, y2 - y1, wall[2] - wall[0], wall[3] - wall[1]
    gap_x, gap_y = wall[0] - x1, wall[1] - y1
    determinant = link_x * wall_y - link_y * wall_x
    along_link = (gap_x * wall_y - gap_y * wall_x) / determinant
    along_wall = (gap_x * link_y - gap_y * link_x) / determinant
    return 1e-6 < along_link < 1 - 1e-6 and 0 <= along_wall <= 1


@kernel
def walled_links(position: Floats, anchors: Floats, walls: Floats) -> Bools:
    """(M,) whether any wall stands between the position and each anchor."""
    walled = np.zeros(len(anchors), np.bool_)
    for i in range(len(anchors)):
        for wall in walls:
            if crosses(position[0], position[1], anchors[i, 0], anchors[i, 1], wall):
                walled[i] = True
                break
    return walled
