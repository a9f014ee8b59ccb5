"""With the truth: each method's distribution of errors."""

from typing import Any

import holoviews as hv
import numpy as np
import pandas as pd
import panel as pn

from engine.arrays import Floats
from engine.estimators.registry import METHODS
from explorer.figures.curves import curves
from explorer.figures.style import style_of
from explorer.live.plot import LivePlot
from explorer.views.base import card
from explorer.widgets.table import Table
from explorer.widgets.text import text

_SHARES = np.linspace(0.02, 1, 50)
_LABELS = {"error": "Error (m)", "share": "Share of fixes within it"}
_COLUMNS = [
    {"key": "method", "label": "Method", "align": "left"},
    {"key": "rmse", "label": "RMSE"},
    {"key": "median", "label": "Median"},
]


class Errors:
    def __init__(self) -> None:
        self._table = pd.DataFrame()
        self._plot = LivePlot(lambda: self._element(None))
        self._summary = text("", "hint", margin=(0, 10))
        self._scores = Table(columns=_COLUMNS, sizing_mode="fixed", width=225, margin=(0, 6, 0, 0))
        self._both = pn.Row(self._plot.layout, self._scores, sizing_mode="stretch_both")
        self.card = card("Errors (m)", self._summary, self._both)

    def summarise(self, summary: str | None) -> None:
        """None without a truth."""
        self._summary.object = summary or "Add a file of true positions (fix or time, x, y) to compare the methods."
        self._both.visible = summary is not None

    def show(self, errors: dict[str, Floats]) -> None:
        """A curve ends below 1 by the share of fixes that another method solved and this one did not."""
        known = {method: each[np.isfinite(each)] for method, each in errors.items()}
        most = max(map(len, known.values()), default=0)
        parts = [
            pd.DataFrame({"method": method, "error": np.quantile(each, _SHARES), "share": _SHARES * len(each) / most})
            for method, each in known.items()
            if len(each)
        ]
        self._table = pd.concat(parts).query("error > 0") if parts else pd.DataFrame()
        self._scores.rows = [_scores(method, each, most) for method, each in known.items()]
        self._plot.redraw()

    def figure(self) -> Any:
        return hv.render(self._element("right"), backend="bokeh")

    def _element(self, legend: Any) -> hv.Element:
        return curves(self._table, "error", "share", labels=_LABELS, log_x=True, y_limits=(0, 1.02), legend=legend)


def _scores(method: str, errors: Floats, most: int) -> dict[str, str]:
    row = {"mark": "●", "colour": style_of(method).colour, "method": METHODS[method].label}
    if len(errors):
        row |= {"rmse": f"{np.sqrt(np.mean(errors**2)):.3g}", "median": f"{np.median(errors):.3g}"}
    return row | {"note": f"{most - len(errors):,} unsolved" if len(errors) < most else ""}
