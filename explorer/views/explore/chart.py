"""RMSE against one setting, or the regions' calibration."""

from typing import Any

import holoviews as hv
import pandas as pd
import panel_material_ui as pmui

from engine import InputError
from explorer.figures.curves import curves
from explorer.live.plot import LivePlot
from explorer.state import Store
from explorer.views.base import card
from explorer.views.explore.study import AXES, Study
from explorer.widgets.text import text

_SELECT = {"fontSize": "0.9rem"}
_PIN = {"textTransform": "none", "whiteSpace": "nowrap", "p": "2px !important"}


class Chart:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._tables: list[pd.DataFrame] = [pd.DataFrame()]
        self._axis = store.axis
        self._stale = True
        self._plot = LivePlot(lambda: self._element(None))
        small = {"size": "small", "margin": (3, 6), "align": "center"}
        options = {
            "Calibration of regions" if key == "calibration" else f"RMSE against {AXES[key]}": key for key in AXES
        }
        width = {"sizing_mode": "stretch_width", "min_width": 150, "max_width": 260}
        axis = pmui.Select(options=options, value=store.axis, variant="standard", sx=_SELECT, **width, **small)
        axis.param.watch(lambda event: setattr(store, "axis", event.new), "value")
        store.param.watch(lambda event: setattr(axis, "value", event.new), "axis")
        pin = pmui.Button(
            label="Unpin A" if store.pinned else "Pin as A", variant="text", on_click=self._pin, sx=_PIN,
            description="Pin or unpin scene A: keep this scene, change it, and compare.", **small,
        )  # fmt: skip
        store.param.watch(lambda event: setattr(pin, "label", "Unpin A" if event.new else "Pin as A"), "pinned")
        self._veil = text("Make your prediction first. The curves appear with the answer.", visible=False)
        self.card = card("Many draws", self._veil, self._plot.layout, tools=[axis, pin])

    def show(self, studies: list[Study]) -> None:
        self._axis, self._tables = studies[0].axis, [study.table() for study in studies]
        self._plot.redraw()

    def dim(self, stale: bool) -> None:
        """Curves that are out of date look so, and those that would give a lesson's answer away are hidden."""
        self._stale, self._veil.visible = stale, self._store.predicting
        self._plot.layout.styles = {"opacity": "0" if self._veil.visible else "0.35" if stale else "1"}

    def figure(self) -> Any:
        if self._stale:
            raise InputError("The curves are out of date. Try again in a moment.")
        return hv.render(self._element("right"), backend="bokeh")

    def _element(self, legend: Any) -> hv.Element:
        table, pinned = self._tables[0], next(iter(self._tables[1:]), None)
        if self._axis == "calibration":
            labels = {"calibration": "The region’s stated level", "coverage": "How often it holds the truth"}
            return curves(table, self._axis, "coverage", diagonal=True, pinned=pinned, labels=labels, legend=legend)
        mark = getattr(self._store.scene, self._axis, None)
        band = ("rmse_low", "rmse_high")
        limits = (0, _ceiling(table))
        return curves(
            table,
            self._axis,
            "rmse",
            band=band,
            reference="bcrb",
            mark=mark,
            pinned=pinned,
            y_limits=limits,
            legend=legend,
        )

    def _pin(self, _event: Any) -> None:
        self._store.pinned = None if self._store.pinned else self._store.scene


def _ceiling(table: pd.DataFrame) -> float:
    """A method that breaks down runs off the top, instead of flattening the others."""
    if table.empty or table["rmse"].isna().all():
        return float("nan")
    typical = table.groupby("method")["rmse"].max().quantile(0.5, "higher")
    return float(f"{1.08 * max(min(table['rmse'].max(), 1.6 * typical), table['bcrb'].max()):.2g}")
