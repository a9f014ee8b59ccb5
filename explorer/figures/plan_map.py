"""The plan's heat map: its layers, colours and glyphs, for the page, saved figures and the report."""

import math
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

from engine.arrays import Floats
from engine.planning import Check, FloorMap
from engine.planning.floor import Floor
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


def values_of(layer: str, plan: FloorMap, check: Check | None) -> tuple[Floor, Floats]:
    return (check.floor, check.rmse) if check and layer == "simulated" else (plan.floor, getattr(plan, layer))


def heat_data(floor: Floor, values: Floats) -> dict[str, dict[str, Any]]:
    """The columns of the images `heat` and `no_fix`; the second has no rows if it is not needed."""
    box = {"x": [floor.left], "y": [floor.bottom], "dw": [floor.width], "dh": [floor.height]}
    lost = np.isinf(values)
    heat = {"image": [floor.image(np.where(lost, np.nan, values))], **box}
    no_fix = {"image": [floor.image(np.where(lost, 1, np.nan))], **box}
    return {"heat": heat, "no_fix": no_fix if lost.any() else {key: [] for key in no_fix}}


class Heat:
    """The glyphs of `heat_data`, and their colour bar."""

    def __init__(self) -> None:
        self._lengths = LogColorMapper(palette=_NO_GOAL, low=1, high=2, nan_color=_CLEAR)
        self._counts = LinearColorMapper(palette=_NO_GOAL, low=0, high=1, nan_color=_CLEAR)
        grey = LinearColorMapper(palette=[_NO_FIX], low=0, high=2, nan_color=_CLEAR)
        self.glyphs = {
            name: Image(image="image", x="x", y="y", dw="dw", dh="dh", color_mapper=mapper)
            for name, mapper in [("heat", self._lengths), ("no_fix", grey)]
        }
        look = {"width": 14, "background_fill_alpha": 0, "formatter": PrintfTickFormatter(format="%g")}
        self.bars = [
            ColorBar(color_mapper=self._lengths, ticker=FixedTicker(), **look),
            ColorBar(color_mapper=self._counts, ticker=BasicTicker(min_interval=1), **look),
        ]

    def scale(self, layer: str, plan: FloorMap, over_backdrop: bool) -> None:
        """All the layers in metres have the bound's scale, so that they can be compared."""
        counting = layer == "clear_links"
        if counting:
            most = max(int(plan.clear_links.max()), 4)
            colours = _MISSES[::-1] + interp_palette(_MEETS[::-1], most - 2)  # a fix needs three
            self._counts.update(palette=colours, low=-0.5, high=most + 0.5)
        else:
            low, high = _length_range(plan)
            split = interp_palette(_MEETS, 14) + interp_palette(_MISSES, 14)
            self._lengths.update(palette=split if plan.scene.goal else interp_palette(_NO_GOAL, 28), low=low, high=high)
            self.bars[0].ticker.ticks = sorted({float(f"{tick:.2g}") for tick in np.geomspace(low, high, 9)[1:-1]})
        self.glyphs["heat"].color_mapper = self._counts if counting else self._lengths
        self.bars[0].visible, self.bars[1].visible = not counting, counting
        for glyph in self.glyphs.values():
            glyph.global_alpha = 0.65 if over_backdrop else 1.0


def _length_range(plan: FloorMap) -> tuple[float, float]:
    """About the goal, or else the median, in whole octaves, so that small edits leave the colours alone."""
    finite = plan.bound[np.isfinite(plan.bound)]
    low, middle, high = np.quantile(finite, [0.05, 0.5, 0.9]) if len(finite) else [plan.scene.goal or 1.0] * 3
    centre = plan.scene.goal or float(f"{middle:.1g}")
    span = 2.0 ** math.ceil(math.log2(max(centre / low, high / centre, 3 if plan.scene.goal else 2)))
    return centre / span, centre * span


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
    for name, data in heat_data(*values_of(layer, plan, check)).items():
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
