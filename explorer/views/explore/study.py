"""The trials behind the curves and the scoreboard. They refine in small chunks, and visitors share those of a scene."""

import threading
import time
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
import pandas as pd

from engine import Scenario, bcrb
from engine.studies.outcomes import Outcomes
from engine.studies.trials import run_trials
from explorer.limits import fits
from explorer.live.work import TURN_SECONDS, Report
from explorer.scenes import built_in_scenes
from explorer.views.scales import scales

AXES = {
    "u": "u",
    "nlos_ratio": "NLOS ratio",
    "k": "K",
    "particles": "Nₚ",
    "los_std": "δ₁",
    "nlos_std": "δ₂",
    "nlos_mean": "excess",
    "iteration": "iteration",
    "calibration": "calibration",
}
CURVE_TRIALS = 500
SCENE_TRIALS = 1000
LEVELS = np.linspace(0, 1, 21)


@dataclass(eq=False)
class Point:
    """One scene's trials so far, by method."""

    scene: Scenario
    goal: int
    paths: bool
    bound: float
    results: dict[str, tuple[Outcomes, dict[str, float]]] = field(default_factory=dict)
    in_use: threading.Lock = field(default_factory=threading.Lock)

    def trials(self, method: str) -> int:
        return self.results[method][0].trials if method in self.results else 0

    def finished(self, methods: tuple[str, ...]) -> float:
        return min(map(self.trials, methods), default=self.goal) / self.goal

    def extend(self, methods: tuple[str, ...], seconds_each: float) -> float:
        """Add a chunk for the methods that are furthest behind. Returns the seconds that a trial took."""
        first = min(map(self.trials, methods))
        behind = [name for name in methods if self.trials(name) == first]
        catch_up = min(count for count in [self.goal, *map(self.trials, methods)] if count > first)
        count = int(np.clip(TURN_SECONDS / seconds_each, 1, min(max(first, 8), catch_up - first)))
        start = time.thread_time()
        for name, chunk in run_trials(self.scene, behind, first, count, self.paths).items():
            outcomes = Outcomes.joined([self.results[name][0], chunk]) if first else chunk
            self.results[name] = outcomes, {**outcomes.summary(), "trials": outcomes.trials}
        return max(time.thread_time() - start, 1e-4) / count


_points: WeakValueDictionary[tuple[Scenario, int, bool], Point] = WeakValueDictionary()  # while a visitor holds them
_built_in_points: set[Point] = set()  # kept for the next visitor
_finding = threading.Lock()


def _point(scene: Scenario, goal: int, paths: bool) -> Point:
    with _finding:
        return _points.get((scene, goal, paths)) or _points.setdefault(
            (scene, goal, paths), Point(scene, goal, paths, bcrb(scene))
        )


class Study:
    """A scene's own point, for the scoreboard, and its points along an axis."""

    def __init__(self, scene: Scenario, axis: str, values: list[float]) -> None:
        self.methods, self.axis = scene.methods, axis
        bare = scene.replace(name="", methods=(), goal=None, area=None)
        self.own = _point(bare, SCENE_TRIALS, axis == "iteration")
        plain = bare.replace(replicates=0)  # the curves show no regions
        self.along = {value: _point(plain.replace(**{axis: value}), CURVE_TRIALS, False) for value in values}
        if scene in built_in_scenes() and axis == "u" and values == axis_values(scene, scene, axis):
            _built_in_points.update([self.own, *self.along.values()])

    def table(self) -> pd.DataFrame:
        """The curves so far: the axis, `method`, and `coverage` for calibration or else the RMSE and `bcrb`."""
        rows: list[dict[str, Any]] = []
        for name in self.methods:
            for value, point in self.along.items():
                if name in point.results:
                    rows.append({self.axis: value, "method": name, **point.results[name][1], "bcrb": point.bound})
            outcomes = self.own.results[name][0] if name in self.own.results else None
            if outcomes and self.axis == "iteration":
                for step in range(self.own.scene.iterations + 1)[:: -(-self.own.scene.iterations // 30)]:
                    summary = outcomes.at_iteration(step).summary()
                    rows.append({self.axis: step, "method": name, **summary, "bcrb": self.own.bound})
            elif outcomes and self.axis == "calibration" and not np.isnan(outcomes.level).all():
                shares = zip(LEVELS, outcomes.calibration(LEVELS - 1e-12), strict=True)
                rows += [{self.axis: level, "method": name, "coverage": share} for level, share in shares]
        return pd.DataFrame(rows)


def axis_values(scene: Scenario, origin: Scenario, axis: str) -> list[float]:
    """Nine values that stay put while the axis' own slider moves, so that their trials are kept."""
    return [value for value in _nine_values(scene, origin, axis) if fits(scene.replace(**{axis: value}))]


def _nine_values(scene: Scenario, origin: Scenario, axis: str) -> list[float]:
    if axis in ("iteration", "calibration"):
        return []
    if axis == "nlos_ratio":
        return [0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.65, 0.8, 0.95]
    if axis == "k":
        return [1, 2, 3, 5, 10, 20, 30, 40, 50] if scene.k <= 50 else [1, 5, 10, 20, 35, 50, 100, 150, 200]
    if axis == "particles":
        return (
            [5, 10, 15, 20, 30, 50, 70, 100, 200]
            if scene.particles <= 200
            else [5, 10, 20, 50, 100, 200, 400, 700, 1000]
        )
    top = max(scales(origin)[axis].high, getattr(scene, axis))
    return (np.linspace(0, top, 9) if axis == "u" else np.linspace(top / 9, top, 9)).tolist()


def refine(studies: list[Study], report: Report) -> None:
    """Work on whichever point is least finished, until all are. Several visitors may do so at once."""
    tasks = [(point, study.methods) for study in studies for point in (study.own, *study.along.values())]
    seconds_each = TURN_SECONDS / 4

    def finished(task: tuple[Point, tuple[str, ...]]) -> float:
        return task[0].finished(task[1])

    def place_in_queue(task: tuple[Point, tuple[str, ...]]) -> float:
        """The scoreboard's later trials wait until the curves are done."""
        return finished(task) * (4 if task[0].goal == SCENE_TRIALS else 1)

    while tasks := sorted((task for task in tasks if finished(task) < 1), key=place_in_queue):
        for point, methods in tasks:
            if point.in_use.acquire(blocking=False):
                try:
                    if point.finished(methods) < 1:
                        seconds_each = point.extend(methods, seconds_each)
                finally:
                    point.in_use.release()
                break
        else:
            time.sleep(0.02)
        report(studies if min(map(finished, tasks)) > 0 else None)
