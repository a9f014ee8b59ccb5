"""A Bokeh figure in metres with equal axes, fed by a Feed, whose points can be dragged by mouse, touch or keyboard."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from bokeh.models import (
    ColumnDataSource,
    CustomJS,
    Glyph,
    GlyphRenderer,
    Legend,
    LegendItem,
    MultiLine,
    Range1d,
    WheelZoomTool,
)
from bokeh.models import Scatter as Markers
from bokeh.plotting import figure

from engine.arrays import Floats
from explorer.figures.style import INK
from explorer.live.feed import Feed
from explorer.live.visitor import Visitor
from explorer.web import web_asset

Stroke = Literal["pan", "place", "pick", "line", "box"]


@dataclass(frozen=True)
class Gesture:
    """`drag` and then `drop` move a handle; `tap` may be on one; `delete` is a key; `stroke` runs from `start`."""

    kind: Literal["drag", "drop", "tap", "delete", "stroke"]
    x: float
    y: float
    layer: str | None = None
    index: int = 0
    start: tuple[float, float] = (0, 0)


class Canvas:
    def __init__(
        self,
        visitor: Visitor,
        title: str,
        on_gesture: Callable[[Gesture], None] = lambda _gesture: None,
        feed: Feed | None = None,
        name: str | None = None,
    ) -> None:
        """Canvases that share a feed share layers of the same name."""
        self.feed = feed or Feed(visitor)
        self.title = title
        self.figure = _metric_figure(Range1d(-1, 1), Range1d(-1, 1), name=name, sizing_mode="stretch_both")
        zoom = WheelZoomTool(zoom_on_axis=False, speed=0.001)
        self.figure.toolbar.update(tools=[zoom], active_scroll=zoom)

        self._key = self.figure.id
        self._handles: list[str] = []
        self._layers: list[tuple[str, GlyphRenderer, Any]] = []
        self.feed.listeners[self._key] = lambda message: on_gesture(_gesture(message))

        for layer in ("box", "input"):
            self.feed.source(f"{self._key}-{layer}", [])
        self._sketch(
            f"{self._key}-stroke", MultiLine(xs="xs", ys="ys", line_color=INK, line_width=2, line_dash="dashed")
        )
        self._sketch(
            f"{self._key}-focus", Markers(x="x", y="y", size=30, fill_color=None, line_color=INK, line_width=2)
        )
        arguments = {"plot": self.figure, "wire": self.feed.wire, "label": title}
        script = CustomJS(args=arguments, code=web_asset("canvas.js"), module=True)
        for size in ("inner_width", "inner_height"):
            self.figure.js_on_change(size, script)
        self.stroke("pan")

    def add(
        self,
        layer: str,
        glyph: Glyph,
        *,
        legend: str | dict[str, str] | None = None,
        handle: bool = False,
        source_name: str | None = None,
        level: str = "glyph",
    ) -> GlyphRenderer:
        """Draw a layer with a glyph whose fields are its columns. A handle's layer has columns x and y.

        `legend`, a label or `{"field": column}`, shows in saved figures.
        """
        renderer = self._sketch(layer, glyph, source_name, "overlay" if handle else level)
        self._layers.append((layer, renderer, legend))
        if handle:
            self._handles.append(layer)
            self.stroke(self._stroke)
        return renderer

    def stroke(self, kind: Stroke) -> None:
        """What a drag draws. The first three draw nothing and differ in their cursor: handles move, the rest pans."""
        self._stroke = kind
        self.feed.send({f"{self._key}-input": {"stroke": [kind], "handles": [self._handles]}})

    def fit(self, points: Floats, margin: float = 0.12) -> None:
        """Show all these points, (n, 2). A double click returns to this view."""
        low, high = points.min(axis=0), points.max(axis=0)
        padding = margin * (high - low).max() if (high > low).any() else 1.0
        box = np.array([low - padding, high + padding])
        self.feed.send({f"{self._key}-box": {"x": box[:, 0], "y": box[:, 1]}})

    def snapshot(self) -> figure:
        """What the visitor sees, as a figure of its own with a legend, for saving."""
        x_range, y_range = (Range1d(each.start, each.end) for each in (self.figure.x_range, self.figure.y_range))
        still = _metric_figure(
            x_range, y_range, title=self.title, match_aspect=True, x_axis_label="x (m)", y_axis_label="y (m)"
        )
        items = []
        for layer, renderer, legend in self._layers:
            data = self.feed.latest.get(layer)
            if renderer.visible and data and len(next(iter(data.values()))):
                copy = still.add_glyph(ColumnDataSource(dict(data)), renderer.glyph.clone(), name=layer)
                items += [LegendItem(label=legend, renderers=[copy])] if legend else []
        if items:
            still.add_layout(Legend(items=items), "right")
        for bar in self.figure.right:
            still.add_layout(bar.clone(), "right")
        return still

    def _sketch(
        self, layer: str, glyph: Glyph, source_name: str | None = None, level: str = "overlay"
    ) -> GlyphRenderer:
        specs = (
            getattr(glyph, key)
            for key in glyph.dataspecs() & glyph.properties_with_values(include_defaults=False).keys()
        )
        fields = [getattr(spec, "field", spec) for spec in specs]
        columns = [field for field in fields if isinstance(field, str) and field.isidentifier()]
        source = self.feed.source(layer, columns, source_name)
        return self.figure.add_glyph(source, glyph, level=level)


def _metric_figure(x_range: Range1d, y_range: Range1d, **options: Any) -> figure:
    plot = figure(
        x_range=x_range, y_range=y_range, tools="", toolbar_location=None,
        **options,
    )  # fmt: skip
    plot.xaxis.formatter.use_scientific = plot.yaxis.formatter.use_scientific = False
    return plot


def _gesture(message: dict[str, Any]) -> Gesture:
    start_x, start_y = message.get("start", (0, 0))
    place = float(message["x"]), float(message["y"])
    return Gesture(message["kind"], *place, message.get("layer"), int(message.get("index", 0)), (start_x, start_y))
