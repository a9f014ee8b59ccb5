"""Move the anchors to minimise the bound's 90th percentile, with clear links to spare where there are walls."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from engine.arrays import Floats, Ints
from engine.errors import InputError
from engine.planning.annealing import anneal
from engine.planning.floor import CELLS, Floor, floor_of, outline_of
from engine.planning.information import FEWEST_ANCHORS, links_of
from engine.planning.maps import FloorMap
from engine.planning.mounting import Rules, mount, rules_for
from engine.scenario import Scenario

_TRIES = 16  # in one anchor's turn


class _Stage(NamedTuple):
    places: int
    runs: int  # the best layouts so far each get one
    rounds: int  # per run; progress is reported after each
    turns: int  # per round
    temperatures: tuple[float, float]  # first and last, as a share of one anchor's worth
    strides: tuple[float, float]  # shortest and longest, as a share of the floor's extent


# Many runs on a coarse grid find the basin; the last works on the very grid that is reported.
_STAGES = (
    _Stage(500, 6, 4, 160, (0.2, 0.02), (0.02, 1.0)),
    _Stage(1600, 3, 4, 160, (0.04, 0.004), (0.005, 0.7)),
    _Stage(CELLS, 1, 14, 32, (0.003, 0.0001), (0.001, 0.1)),
)


@dataclass(frozen=True)
class Progress:
    """The best layout so far, which is a fit place to stop."""

    scene: Scenario
    p90: float
    trying: int  # how many anchors are being placed
    done: float  # the share of that work


def optimise(scene: Scenario, along_walls: bool = False) -> Iterator[Progress]:
    """Report after each short round; the last report is the result. It depends on the scene and its seed alone.

    Locked anchors stay. The others end within the floor or, with `along_walls`, on its outline or beside a wall.
    """
    if len(scene.anchors) < FEWEST_ANCHORS:
        raise InputError(f"A fix needs at least {FEWEST_ANCHORS} anchors, and there are {len(scene.anchors)}.")
    scene = scene.replace(area=outline_of(scene))  # a floor taken from the anchors must not follow them
    free = np.flatnonzero([not anchor.locked for anchor in scene.anchors])
    if not len(free):
        yield Progress(scene, FloorMap(scene).summary.p90, len(scene.anchors), 1.0)
        return

    rng = np.random.default_rng(scene.seed)
    floor, links = floor_of(scene), links_of(scene)
    rules = rules_for(scene, floor, along_walls)
    extent = max(floor.width, floor.height)

    def energy(positions: Floats) -> float:
        return anneal(floor, links, rules, positions, free[:1], np.empty((1, 0, 2)), np.empty((1, 0)))

    start = _permitted_start(scene, free, floor, rules, rng)
    least, best = energy(start), FloorMap(_placed(scene, start))
    first_p90 = best.summary.p90  # which no number of clear links may make worse
    layouts = [start.copy() for _ in range(_STAGES[0].runs)]
    effort = min(max(round(len(free) / 8), 1), 4)
    done, total = 0, effort * sum(stage.runs * stage.rounds for stage in _STAGES)
    for stage in _STAGES:
        grid, (shortest, longest) = floor_of(scene, stage.places), stage.strides
        layouts = sorted(layouts, key=energy)[: stage.runs]
        for positions in layouts:
            cooling = np.geomspace(*stage.temperatures, effort * stage.rounds * stage.turns) / len(scene.anchors)
            for temperatures in cooling.reshape(-1, stage.turns, 1):
                shape = (stage.turns, _TRIES)
                strides = extent * shortest * (longest / shortest) ** rng.random((*shape, 1))
                steps, slack = strides * rng.normal(size=(*shape, 2)), temperatures * rng.exponential(size=shape)
                anneal(grid, links, rules, positions, rng.choice(free, stage.turns), steps, slack)
                if (reached := energy(positions)) < least:
                    plan = FloorMap(_placed(scene, positions))
                    if plan.summary.p90 <= first_p90:
                        least, best = reached, plan
                done += 1
                yield Progress(best.scene, best.summary.p90, len(scene.anchors), done / total)


def _permitted_start(scene: Scenario, free: Ints, floor: Floor, rules: Rules, rng: np.random.Generator) -> Floats:
    """Each free anchor at a permitted spot, as near as can be found to where it is."""
    positions = scene.layout.anchors.copy()
    for anchor in free:
        for spread in (0, *np.geomspace(rules.resolution, max(floor.width, floor.height), 300)):
            spot = mount(rules, *(positions[anchor] + spread * rng.normal(size=2)))
            if not np.isnan(spot[0]):
                positions[anchor] = spot
                break
        else:
            raise InputError("The walls leave no room on this floor to mount an anchor.")
    return positions


def _placed(scene: Scenario, positions: Floats) -> Scenario:
    """Anchors that differ only in name share out their spots so that they move least."""
    alike = defaultdict(list)
    for i, anchor in enumerate(scene.anchors):
        if not anchor.locked:
            alike[anchor.z, anchor.u].append(i)
    anchors = list(scene.anchors)
    for group in alike.values():
        spots = positions[group].round(9) + 0.0
        _, order = linear_sum_assignment(((scene.layout.anchors[group, None] - spots) ** 2).sum(axis=2))
        for i, (x, y) in zip(group, spots[order].tolist(), strict=True):
            anchors[i] = anchors[i].model_copy(update={"x": x, "y": y})
    return scene.replace(anchors=anchors)
