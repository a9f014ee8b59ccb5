"""What `bayes` really reaches across the floor, in simulation, with no prior on the target."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from engine.arrays import Floats
from engine.estimators.registry import locate
from engine.noise import estimator_rng
from engine.planning.floor import Floor, floor_of
from engine.planning.maps import Summary
from engine.scenario import Scenario
from engine.simulation import simulate

PLACES, TRIALS = 120, 50


@dataclass(frozen=True)
class Check:
    """The first N places of a coarse floor, T trials each. A trial with no fix has an infinite error."""

    scene: Scenario
    floor: Floor
    errors: Floats  # (N, T)

    @property
    def done(self) -> float:
        return len(self.errors) / len(self.floor.x)

    def holds_for(self, scene: Scenario) -> bool:
        """Whether the scene would give the same errors."""
        return _site(scene) == _site(self.scene)

    @cached_property
    def rmse(self) -> Floats:
        """(P,), NaN where the check has yet to come."""
        return np.append(np.sqrt((self.errors**2).mean(axis=1)), np.full(len(self.floor.x) - len(self.errors), np.nan))

    @cached_property
    def summary(self) -> Summary:
        """Of the RMSE by place, to set beside the bound's."""
        return Summary.of(self.rmse[: len(self.errors)], self.scene.goal)

    @cached_property
    def fixes(self) -> Summary:
        """Of the single fixes' errors."""
        return Summary.of(self.errors.ravel(), self.scene.goal)


def check_by_simulation(scene: Scenario, places: int = PLACES, trials: int = TRIALS) -> Iterator[Check]:
    """Report after each place; the last report is the result. Every trial draws its own survey errors and noise."""
    floor = floor_of(scene, places)
    assumptions = replace(scene.assumptions, prior=None)
    errors = np.full((len(floor.x), trials), np.inf)
    for place, (x, y) in enumerate(zip(floor.x.tolist(), floor.y.tolist(), strict=True)):
        there = scene.replace(**{"target.x": x, "target.y": y, "target.variance": 1e-8})
        for column, trial in enumerate(range(place * trials, (place + 1) * trials)):
            ranges, truth = simulate(there, trial)
            estimate = locate(ranges, assumptions, "bayes", rng=estimator_rng(scene.seed, trial))
            if estimate.solved:
                errors[place, column] = np.hypot(*(estimate.position - truth.position))
        yield Check(scene, floor, errors[: place + 1])


def _site(scene: Scenario) -> tuple:
    anchors = [(anchor.name, anchor.x, anchor.y, anchor.z, anchor.u) for anchor in scene.anchors]
    radio = (scene.assumptions.channel, scene.channel_draw, scene.k, scene.u, scene.reach, scene.seed)
    return anchors, scene.walls, scene.area, scene.target.z, radio
