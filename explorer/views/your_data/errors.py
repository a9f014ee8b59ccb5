"""With the truth: each method's distribution of errors."""

from typing import Any

import holoviews as hv
import numpy as np
import pandas as pd
import panel as pn

from engine.arrays import Floats
from explorer.figures.curves import curves
from explorer.views.base import card
from explorer.widgets.text import text

_SHARES = np.linspace(0.02, 1, 50)
_LABELS = {"error": "Error (m)", "share": "Share of fixes within it"}


class Errors:
    def __init__(self) -> None:
        self._table = pd.DataFrame()
        self._changed = hv.streams.Counter()
        self._plot = pn.pane.HoloViews(
            hv.DynamicMap(lambda counter: self._element().opts(responsive=True), streams=[self._changed]),
            sizing_mode="stretch_both", linked_axes=False, margin=(0, 8, 0, 0),
        )  # fmt: skip
        self._summary = text("", "hint", margin=(0, 10))
        self.card = card("Errors", self._summary, self._plot)

    def summarise(self, summary: str | None) -> None:
        """None without a truth."""
        self._summary.object = summary or "Add a file of true positions (fix or time, x, y) to compare the methods."
        self._plot.visible = summary is not None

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
        self._changed.event(counter=self._changed.counter + 1)

    def figure(self) -> Any:
        return hv.render(self._element(), backend="bokeh")

    def _element(self) -> hv.Element:
        return curves(self._table, "error", "share", labels=_LABELS, log_x=True, y_limits=(0, 1.02))
