"""Monte-Carlo sweeps: each method's accuracy against any keys of a scenario."""

import math
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from functools import partial
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np

from engine.bounds import bcrb
from engine.errors import InputError
from engine.estimators.plugins import install
from engine.estimators.registry import Plugin, find_method
from engine.scenario import Scenario, require_scenario
from engine.studies.chunks import Interrupted, Progress, run_chunks
from engine.studies.executors import WorkersLost
from engine.studies.outcomes import Outcomes
from engine.studies.trials import MAX_REPLICATES, run_trials

if TYPE_CHECKING:
    import pandas as pd

ITERATION = "iteration"  # not a scenario key: one run gives the error after every iteration
COLUMNS = ["method", "rmse", "rmse_low", "rmse_high", "coverage", "area", "failures", "ms_per_fix", "bcrb"]
MAX_POINTS = 10_000
MAX_PATH_ERRORS = 50_000_000


def sweep(
    scene: Scenario,
    vary: Mapping[str, Iterable[Any]],
    trials: int,
    methods: Sequence[str] | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> "pd.DataFrame":
    """A row per point and method. Several keys make a grid; every point and method meets the same noise.

    `jobs` defaults to every core, and `scheduler` is a Dask cluster's address. Neither changes a number but the time.
    `table.attrs["failures"]` says why each method that failed first did so. Ctrl-C raises `Interrupted`.
    """
    require_scenario(scene)
    names = list(
        dict.fromkeys(scene.methods if methods is None else [methods] if isinstance(methods, str) else methods)
    )
    if not names:
        raise InputError("methods: choose at least one.")
    plugins = {method.plugin for method in map(find_method, names) if method.plugin}
    grid = {key: _values(key, values) for key, values in vary.items()}
    if math.prod(map(len, grid.values())) > MAX_POINTS:
        raise InputError(f"vary: a sweep may have at most {MAX_POINTS:,} points.")
    iterations = grid.pop(ITERATION, [])
    if iterations:
        scene = _long_enough(scene, iterations, trials * len(names), grid)
    points = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
    scenes = [scene.replace(**point) for point in points]

    rows: dict[int, list[dict[str, Any]]] = {}
    reasons: dict[str, str] = {}
    replicates = max(each.replicates for each in scenes) if "replicates" in grid else MAX_REPLICATES
    work = partial(_run_chunk, plugins, names, bool(iterations), replicates)
    try:
        with closing(run_chunks(work, scenes, trials, jobs, scheduler, progress)) as finished:
            for index, parts in finished:
                outcomes = {name: Outcomes.joined([part[name] for part in parts]) for name in names}
                reasons = {name: each.message for name, each in outcomes.items() if each.message} | reasons
                rows[index] = _rows(points[index], scenes[index], outcomes, iterations)
    except KeyboardInterrupt:
        raise Interrupted(_table(rows, list(vary), reasons)) from None
    except WorkersLost as loss:
        loss.table = _table(rows, list(vary), reasons)
        raise
    return _table(rows, list(vary), reasons)


def _values(key: str, values: Iterable[Any]) -> list[Any]:
    if key in ("methods", "name", "version", "area"):
        raise InputError(f"{key}: this key cannot be varied.")
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise InputError(f"{key}: give a list of values, not {values!r}.")
    first = zip(range(MAX_POINTS + 1), values, strict=False)
    listed = [value.item() if isinstance(value, np.generic) else value for _, value in first]
    if not listed:
        raise InputError(f"{key}: give at least one value.")
    return listed


def _long_enough(scene: Scenario, iterations: list[Any], runs: int, grid: Mapping[str, Any]) -> Scenario:
    if "iterations" in grid:
        raise InputError("vary: choose iteration or iterations, not both.")
    if not all(isinstance(each, int | float) and each >= 0 and each % 1 == 0 for each in iterations):
        raise InputError("iteration: the values must be whole numbers from 0.")
    scene = scene.replace(iterations=max(scene.iterations, *iterations))
    if runs * (scene.iterations + 1) > MAX_PATH_ERRORS:
        raise InputError(f"iteration: trials × methods × iterations may be at most {MAX_PATH_ERRORS:,}.")
    return scene


def _run_chunk(
    plugins: set[Plugin], methods: list[str], paths: bool, replicates: int, scene: Scenario, first: int, count: int
) -> dict[str, Outcomes]:
    for plugin in plugins:
        install(plugin)
    return run_trials(scene, methods, first, count, paths, replicates)


def _rows(
    point: dict[str, Any], scene: Scenario, outcomes: dict[str, Outcomes], iterations: list[int]
) -> list[dict[str, Any]]:
    shared = point | {"bcrb": bcrb(scene)}
    if not iterations:
        return [shared | {"method": name} | each.summary() for name, each in outcomes.items()]
    return [
        shared | {ITERATION: iteration, "method": name} | each.at_iteration(iteration).summary()
        for iteration in map(int, iterations)
        for name, each in outcomes.items()
    ]


def _table(rows: dict[int, list[dict[str, Any]]], keys: list[str], reasons: dict[str, str]) -> "pd.DataFrame":
    import pandas as pd

    table = pd.DataFrame([row for index in sorted(rows) for row in rows[index]], columns=[*keys, *COLUMNS])
    table.attrs["failures"] = reasons
    return table
