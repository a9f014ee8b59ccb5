"""A scenario as a graph: who can range to whom."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Bools, Floats
from engine.scenario import Scenario


@dataclass(frozen=True)
class Network:
    """The M anchors, followed by the R radios to be located: the nodes, and last the target."""

    positions: Floats  # (M + R, 3) the priors' centres, and heights above the target
    variances: Floats  # (M + R,) the priors', per axis
    heard: Bools  # (R, M + R) judged between the centres, so that it is the same in every trial


def network_of(scene: Scenario) -> Network:
    layout, radios, count = scene.layout, (*scene.nodes, scene.target), len(scene.anchors)
    table = np.empty((count + len(radios), 4))
    table[:count, :2], table[:count, 2], table[:count, 3] = layout.anchors, layout.heights, layout.variances
    table[count:] = [(radio.x, radio.y, radio.z - scene.target.z, radio.variance) for radio in radios]
    heard = ~np.eye(len(radios), len(table), count, dtype=bool)
    if scene.reach is not None:
        heard &= np.linalg.norm(table[count:, None, :2] - table[:, :2], axis=2) <= scene.reach
    return Network(table[:, :3].copy(), table[:, 3].copy(), heard)
