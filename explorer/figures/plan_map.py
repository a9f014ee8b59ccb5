"""The plan's heat map: its layers, colours and glyphs, for the page, saved figures and the report."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from bokeh.models import (
    BasicTicker,
    ColorBar,
    ColumnDataSource,
    FixedTicker,
    Image,
    LinearColorMapper,
    LogColorMapper,
    PrintfTickFormatter,
)
from bokeh.palettes import interp_palette
from bokeh.plotting import figure

from engine.planning import Check, FloorMap
from engine.planning.information import FEWEST_ANCHORS
from explorer.figures.backdrop import Backdrop
from explorer.figures.style import ANCHOR

TITLES = {
    "bound": "Bound on the RMSE (m)",
    "clear_links": "Anchors with no wall in the way",
    "worst_failure": "Bound when any one anchor fails (m)",
    "simulated": "RMSE reached in simulation (m)",
}
WALL = "#39414d"
_NO_FIX, _CLEAR = "#868b94", "#00000000"
_MEETS, _MISSES = ("#4f9bcb", "#9fcae1", "#e4f0f8"), ("#fee9b0", "#f9a25b", "#d9482b")
_NO_GOAL = ("#5aa7d1", "#a9d8d6", "#f3f1c2", "#f9b269", "#d9482b")


def heat_data(layer: str, plan: FloorMap, check: Check | None = None) -> dict[str, dict[str, Any]]:
    """The columns of the images `lengths`, `counts` and `no_fix`. One with nothing to show has no rows."""
    floor, values = (check.floor, check.rmse) if check and layer == "simulated" else (plan.floor, getattr(plan, layer))
    counting, lost = np.full(len(values), layer == "clear_links"), np.isinf(values)
    box = {"x": floor.left, "y": floor.bottom, "dw": floor.width, "dh": floor.height}
    images = {}
    for name, where in [("lengths", ~counting & ~lost), ("counts", counting), ("no_fix", lost)]:
        row = {"image": floor.image(np.where(where, 1 if name == "no_fix" else values, np.nan)), **box}
        images[name] = {key: [value] if where.any() else [] for key, value in row.items()}
    return images


class Heat:
    """The glyphs of `heat_data`, and their colour bars."""

    def __init__(self) -> None:
        self._lengths, self._counts, self._no_fix = mappers = [
            kind(palette=[_CLEAR], low=0.5, high=2, nan_color=_CLEAR)
            for kind in (LogColorMapper, LinearColorMapper, LinearColorMapper)
        ]
        self.glyphs = {
            name: Image(image="image", x="x", y="y", dw="dw", dh="dh", color_mapper=mapper)
            for name, mapper in zip(("lengths", "counts", "no_fix"), mappers, strict=True)
        }
        look = {"width": 14, "background_fill_alpha": 0, "formatter": PrintfTickFormatter(format="%g")}
        self.bars = [
            ColorBar(color_mapper=self._lengths, ticker=FixedTicker(), **look),
            ColorBar(color_mapper=self._counts, ticker=BasicTicker(min_interval=1), visible=False, **look),
        ]

    def scale(self, layer: str, plan: FloorMap, over_backdrop: bool) -> None:
        """All the layers in metres have the bound's scale, so that they can be compared."""

        def palette(*runs: tuple[Sequence[str], int]) -> list[str]:
            opacity = "b0" if over_backdrop else "ff"
            return [colour[:7] + opacity for stops, count in runs for colour in interp_palette(stops, count)]

        low, high = _length_range(plan)
        colours = palette((_MEETS, 14), (_MISSES, 14)) if plan.scene.goal else palette((_NO_GOAL, 28))
        self._lengths.update(palette=colours, low=low, high=high)
        self.bars[0].ticker.ticks = sorted({float(f"{tick:.2g}") for tick in np.geomspace(low, high, 9)[1:-1]})
        most = max(int(plan.clear_links.max()), FEWEST_ANCHORS + 1)
        colours = palette((_MISSES[::-1], FEWEST_ANCHORS), (_MEETS[::-1], most + 1 - FEWEST_ANCHORS))
        self._counts.update(palette=colours, low=-0.5, high=most + 0.5)
        self._no_fix.palette = palette(([_NO_FIX], 1))
        self.bars[0].visible, self.bars[1].visible = layer != "clear_links", layer == "clear_links"


def _length_range(plan: FloorMap) -> tuple[float, float]:
    """About the goal, if there is one, and in coarse steps, so that small edits leave the colours alone."""
    finite, goal = plan.bound[np.isfinite(plan.bound)], plan.scene.goal
    low, high = np.quantile(finite, [0.02, 0.95]) if len(finite) else [goal or 1.0] * 2
    if goal:
        span = 2.0 ** math.ceil(min(math.log2(max(goal / low, high / goal, 3)), 10))
        return goal / span, goal * span
    low, high = 2 ** (math.floor(2 * math.log2(low)) / 2), 2 ** (math.ceil(2 * math.log2(high)) / 2)
    return low, max(high, 2 * low)


def plan_figure(layer: str, plan: FloorMap, check: Check | None = None, backdrop: Backdrop | None = None) -> figure:
    """One of TITLES, with the walls and the anchors, for saving."""
    scene, floor, heat = plan.scene, plan.floor, Heat()
    points = np.vstack([scene.layout.anchors, floor.edges[:, :2]])
    margin = 0.07 * np.ptp(points, axis=0).max()
    x_range, y_range = zip(points.min(axis=0) - margin, points.max(axis=0) + margin, strict=True)
    plot = figure(
        title=TITLES[layer],
        x_axis_label="x (m)",
        y_axis_label="y (m)",
        x_range=x_range,
        y_range=y_range,
        match_aspect=True,
    )
    plot.grid.visible = False
    if backdrop:
        plot.image_rgba([backdrop.pixels], **backdrop.box)
    heat.scale(layer, plan, backdrop is not None)
    for name, data in heat_data(layer, plan, check).items():
        plot.add_glyph(ColumnDataSource(data), heat.glyphs[name], name=name)
    for bar in heat.bars:
        plot.add_layout(bar, "right")

    for name, segments, width in [("outline", floor.edges, 1), ("walls", scene.layout.walls, 3)]:
        plot.segment(*segments.T, line_color=WALL, line_width=width, name=name)
    x, y = scene.layout.anchors.T
    anchors = ColumnDataSource({"x": x, "y": y, "name": [anchor.name for anchor in scene.anchors]})
    plot.scatter(
        source=anchors, x="x", y="y", size=13, marker="triangle", color=ANCHOR, line_color="white", name="anchors"
    )
    plot.text(
        source=anchors, text="name", x="x", y="y", y_offset=-7, text_align="center", text_font_size="11px", color=WALL
    )
    return plot
