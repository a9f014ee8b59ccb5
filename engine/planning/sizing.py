"""How many anchors the goal needs."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from engine.errors import InputError
from engine.planning.floor import floor_of, outline_of
from engine.planning.information import FEWEST_ANCHORS
from engine.planning.placement import Progress, optimise
from engine.scenario import Scenario

MOST_ANCHORS = 100


def fewest_anchors(scene: Scenario, along_walls: bool = False) -> Iterator[Progress]:
    """Optimise for several counts, to find the least whose 90th percentile meets the goal. Reports as `optimise` does.

    If even `MOST_ANCHORS` miss the goal, the last report is theirs, and its `p90` shows by how much.
    """
    if (goal := scene.goal) is None:
        raise InputError("goal: set the accuracy that the plan should reach, in metres.")
    scene = scene.replace(area=outline_of(scene))
    too_few = max(FEWEST_ANCHORS, sum(anchor.locked for anchor in scene.anchors)) - 1
    most = max(MOST_ANCHORS, len(scene.anchors))
    count = max(len(scene.anchors), too_few + 1)
    enough: Progress | None = None
    while too_few < most:
        for report in optimise(_resized(scene, count), along_walls):
            yield replace(enough, trying=count, done=report.done) if enough else report
        if report.p90 <= goal:
            enough, most = report, count - 1
            yield enough
        else:
            too_few = count
        # The bound falls about as the root of the count, and faster while parts of the floor are poorly served.
        guess = math.ceil(count * min(report.p90 / goal, 1.5) ** 2)
        count = min(max(guess, too_few + 1), most)


def _resized(scene: Scenario, count: int) -> Scenario:
    """The last unlocked anchors go first. New ones take the height and survey error of the last that was there."""
    anchors = list(scene.anchors)
    free = [anchor for anchor in anchors if not anchor.locked]
    model = (free or anchors)[-1]
    while len(anchors) > count:
        anchors.remove(free.pop())
    taken = {anchor.name for anchor in anchors} | {node.name for node in scene.nodes}
    names = (name for number in itertools.count(len(anchors) + 1) if (name := f"A{number}") not in taken)
    floor = floor_of(scene)
    for place in np.random.default_rng(scene.seed).integers(len(floor.x), size=count - len(anchors)):
        update = {"name": next(names), "x": float(floor.x[place]), "y": float(floor.y[place]), "locked": False}
        anchors.append(model.model_copy(update=update))
    return scene.replace(anchors=anchors)
