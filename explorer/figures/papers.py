"""The papers' twelve figures: what each measures, and how it is drawn."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from engine import Scenario, sweep
from engine.studies.chunks import Progress
from engine.studies.coverage import LEVEL, coverage_study
from explorer.figures.curves import curves
from explorer.figures.layers import figure_table
from explorer.figures.paper_maps import bootstrap_contours, geometry
from explorer.figures.sweeps import sweep_panels

PAPER_METHODS = ("vbl", "em", "jmap-ml", "pso-perfect", "pso-imperfect", "prior")
_COVERAGE_LABELS = {
    "coverage": "Coverage of the 90% interval",
    "nominal": "Nominal",
    "max_bias": "Largest bias of an interval",
    "max_length": "Largest length of an interval",
}


@dataclass
class Bench:
    """How one run of `reproduce` measures. Two figures share the coverage study, so it is kept."""

    trials: int
    seed: int
    methods: list[str]
    jobs: int | None
    scheduler: str | None
    coverage: pd.DataFrame | None = None


class Made(NamedTuple):
    panels: list[Any]
    table: pd.DataFrame
    scene: Scenario | None = None
    vary: Mapping[str, list[Any]] | None = None


Maker = Callable[[Bench, Progress], Made]


def _draw(draw: Callable[[Scenario], list[Any]], source: str, **changes: Any) -> Maker:
    def make(bench: Bench, report: Progress) -> Made:
        scene = Scenario.load(source).replace(seed=bench.seed, **changes)
        panels = draw(scene)
        report(1, 1)
        return Made(panels, figure_table(panels), scene)

    return make


def _sweep(only: list[str] | None = None, **vary: list[Any]) -> Maker:
    def make(bench: Bench, report: Progress) -> Made:
        scene = Scenario.load("vbl-paper").replace(seed=bench.seed, methods=only or bench.methods)
        table = sweep(scene, vary, bench.trials, jobs=bench.jobs, scheduler=bench.scheduler, progress=report)
        return Made(sweep_panels(table, list(vary)), table.drop(columns="ms_per_fix"), scene, vary)

    return make


def _coverage(*columns: str, **look: Any) -> Maker:
    def make(bench: Bench, report: Progress) -> Made:
        if bench.coverage is None:
            bench.coverage = coverage_study(
                trials=bench.trials, seed=bench.seed, jobs=bench.jobs, scheduler=bench.scheduler, progress=report
            )
        else:
            report(1, 1)
        shown = bench.coverage.assign(nominal=LEVEL)
        panels = [curves(shown, "contamination", y, "bootstrap", labels=_COVERAGE_LABELS, **look) for y in columns]
        return Made(panels, bench.coverage)

    return make


_SPREADS = list(range(20, 61, 5))
FIGURES: dict[str, tuple[str, Maker]] = {
    "vbl-1": ("The target and the anchors, with their uncertainties", _draw(geometry, "vbl-paper")),
    "vbl-2": ("VBL's RMSE against the iteration", _sweep(["vbl"], iteration=list(range(31)), u=[0, 25])),
    "vbl-3": ("RMSE against the anchors' uncertainty", _sweep(u=list(range(0, 201, 25)))),
    "vbl-4": ("RMSE against the NLOS ratio", _sweep(nlos_ratio=[tenths / 10 for tenths in range(2, 9)])),
    "vbl-5": ("RMSE against the spread of clear ranges", _sweep(los_std=_SPREADS)),
    "vbl-6": ("RMSE against the spread of blocked ranges", _sweep(nlos_std=_SPREADS)),
    "vbl-7": ("RMSE against the number of ranges per anchor", _sweep(k=list(range(5, 51, 5)))),
    "vbl-8": ("RMSE against the number of particles", _sweep(particles=list(range(5, 31, 5)))),
    "rspb-1": ("RSPB contours with no NLOS", _draw(bootstrap_contours, "rspb-paper", nlos_ratio=0, replicates=5000)),
    "rspb-2": ("RSPB contours with 40% NLOS", _draw(bootstrap_contours, "rspb-paper", replicates=5000)),
    "rspb-3": ("Coverage against contamination", _coverage("coverage", reference="nominal")),
    "rspb-4": ("Largest bias and length against contamination", _coverage("max_bias", "max_length", log_y=True)),
}
