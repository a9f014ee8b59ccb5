"""The coverage study, refining as trials arrive. It depends on no scene, so all visitors share one."""

import threading
import time
from collections.abc import Sequence
from functools import partial
from typing import Any

import holoviews as hv
import numpy as np
import pandas as pd
import panel as pn

from engine.robust import BOOTSTRAPS
from engine.studies.coverage import COLUMNS, LEVEL, PAPER_LEVELS, run_trials, summarise
from explorer.figures.curves import curves
from explorer.live.plot import LivePlot
from explorer.live.visitor import Visitor
from explorer.live.work import Job, Report
from explorer.views.base import card
from explorer.widgets.text import text

TRIALS = 1000
_CHUNK = 5
_LABELS = {"coverage": "Coverage", "max_bias": "Maximum bias", "max_length": "Maximum length", "level": "Stated level"}
_CHARTS = ("coverage", "max_bias", "max_length")
_MAXIMA_SHOWN = (0.3, 300)  # fixed, so that the axes stay put as trials arrive
_STACKED_WHEN_NARROW = "@media (max-width: 900px) { :host { flex-direction: column !important; min-height: 720px; } }"

_intervals = {level: np.empty((0, len(BOOTSTRAPS), 3)) for level in PAPER_LEVELS}
_in_use = threading.Lock()


def _finished_trials() -> int:
    return min(map(len, _intervals.values()))


def _summary() -> tuple[pd.DataFrame, int]:
    trials = _finished_trials()
    return summarise({level: each[:trials] for level, each in _intervals.items()}, list(BOOTSTRAPS)), trials


def _refine(report: Report) -> tuple[pd.DataFrame, int]:
    shown, due = 0, 0.0
    while (trials := _finished_trials()) < TRIALS:
        if trials > shown and time.monotonic() > due:  # three charts are slow to redraw
            report(_summary())
            shown, due = trials, time.monotonic() + 1.5
        with _in_use:
            level = min(_intervals, key=lambda each: len(_intervals[each]))
            chunk = run_trials(list(BOOTSTRAPS), 0, level, len(_intervals[level]), _CHUNK)
            _intervals[level] = np.concatenate([_intervals[level], chunk])
        report()
    return _summary()


class Study:
    def __init__(self, visitor: Visitor) -> None:
        self._job = Job(visitor)
        self._table, self._trials = pd.DataFrame(columns=COLUMNS), 0
        self._chosen: Sequence[str] = tuple(BOOTSTRAPS)
        self._plots = [
            LivePlot(partial(self._chart, column), styles={"flex": share})
            for column, share in zip(_CHARTS, ["1 1 0", "1 1 0", "1 1 160px"], strict=True)
        ]
        self._status = text("Starting…", "hint", align="center")
        plots = pn.Row(
            *(each.layout for each in self._plots), sizing_mode="stretch_both", stylesheets=[_STACKED_WHEN_NARROW]
        )
        self.card = card("90% intervals under outliers", plots, tools=[self._status])

    def run(self, chosen: Sequence[str]) -> None:
        if chosen != self._chosen:
            self._chosen = chosen
            self._redraw()
        if self._trials < TRIALS and not self._job.running:
            self._job.start(_refine, done=self._show, progress=self._show)

    def stop(self) -> None:
        self._job.stop()

    def figure(self) -> list[Any]:
        return [hv.render(self._chart(column), backend="bokeh") for column in _CHARTS]

    def _show(self, summary: tuple[pd.DataFrame, int]) -> None:
        self._table, self._trials = summary
        state = ", refining…" if self._trials < TRIALS else "."
        self._status.object = (
            f"The paper’s study: one slope from 20 points, by MM. {self._trials:,} trials a point{state}"
        )
        self._redraw()

    def _redraw(self) -> None:
        for plot in self._plots:
            plot.redraw()

    def _chart(self, column: str) -> hv.Element:
        table = self._table[self._table["bootstrap"].isin(self._chosen)].assign(level=LEVEL)
        if column == "coverage":
            return curves(table, "contamination", column, "bootstrap", labels=_LABELS, reference="level", legend=None)
        return curves(
            table, "contamination", column, "bootstrap", labels=_LABELS, log_y=True, y_limits=_MAXIMA_SHOWN,
            legend="right" if column == _CHARTS[-1] else None,
        )  # fmt: skip
