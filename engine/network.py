"""A scenario as a graph: who can range to whom."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Bools, Floats
from engine.scenario import Scenario


@dataclass(frozen=True)
class Network:
    """The R radios to be located (the target, then the nodes), followed by the M anchors."""

    positions: Floats  # (R + M, 3) the priors' centres, and heights above the target
    variances: Floats  # (R + M,) the priors', per axis
    heard: Bools  # (R, R + M) judged between the centres, so that it is the same in every trial


def network_of(scene: Scenario) -> Network:
    layout, radios = scene.layout, (scene.target, *scene.nodes)
    table = np.empty((len(radios) + len(layout.anchors), 4))
    table[: len(radios)] = [(radio.x, radio.y, radio.z - scene.target.z, radio.variance) for radio in radios]
    anchors = table[len(radios) :]
    anchors[:, :2], anchors[:, 2], anchors[:, 3] = layout.anchors, layout.heights, layout.variances
    heard = ~np.eye(len(radios), len(table), dtype=bool)
    if scene.reach is not None:
        heard &= np.linalg.norm(table[: len(radios), None, :2] - table[:, :2], axis=2) <= scene.reach
    return Network(table[:, :3].copy(), table[:, 3].copy(), heard)
