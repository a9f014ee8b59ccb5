"""The bootstraps' contours side by side, on the same axes."""

import math
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import panel as pn
from bokeh.models import Patches, Scatter

from engine.arrays import Floats
from engine.robust import BOOTSTRAPS
from explorer.figures.curves import series_label
from explorer.figures.style import INK, style_of
from explorer.live.canvas import Canvas
from explorer.live.feed import Feed
from explorer.live.visitor import Visitor
from explorer.views.bootstraps.clouds import Cloud
from explorer.views.drawing import AT, square_metres, truth_mark
from explorer.widgets.text import text

_KEY = (
    "Contours hold 10%, 20% … 90% of the replicates (dots); the area is the outermost’s. "
    "✚ is the estimate and ★ the truth. Axes in metres."
)
_TILES = """
:host { display: grid !important; grid-template-columns: repeat(var(--across), minmax(0, 1fr));
  grid-auto-rows: minmax(140px, 1fr); }
.scroll-button { display: none; }
@media (max-width: 900px) { :host { grid-template-columns: 1fr 1fr; grid-auto-rows: 230px; flex: none !important; } }
"""
# All as tall as each other: the panels share their ranges, so a shorter one would have unequal axes.
_CAPTION = """
pre { white-space: nowrap; overflow: hidden; font-size: min(1em, max(1.1vw, 13px)); }
@media (900px < width < 1180px) { pre { white-space: pre; line-height: 1.1; } }
"""
_WIDEST = 1.8  # times the median panel's extent: a bootstrap that breaks down runs over its edges


class Panels:
    def __init__(self, visitor: Visitor) -> None:
        self._feed = Feed(visitor)
        self._canvases = {name: self._canvas(visitor, name) for name in BOOTSTRAPS}
        first, *others = (canvas.figure for canvas in self._canvases.values())
        for figure in others:
            figure.update(x_range=first.x_range, y_range=first.y_range)
        self._captions = {name: text(series_label(name), margin=(4, 0, 0, 14)) for name in BOOTSTRAPS}
        self._tiles = {
            name: pn.Column(self._captions[name], pn.pane.Bokeh(canvas.figure, margin=0), sizing_mode="stretch_both")
            for name, canvas in self._canvases.items()
        }
        for caption in self._captions.values():
            caption.stylesheets = [*caption.stylesheets, _CAPTION]
        self._notes = text(_KEY, "hint", sizing_mode="stretch_both", margin=(8, 8, 4, 14), styles={"overflow": "auto"})
        self._clouds: dict[str, Cloud] = {}
        self._chosen: Sequence[str] = ()
        self._box = np.zeros((2, 2))
        self.layout = pn.Column(*self._tiles.values(), self._notes, stylesheets=[_TILES], sizing_mode="stretch_both")

    def _canvas(self, visitor: Visitor, name: str) -> Canvas:
        canvas = Canvas(visitor, series_label(name), feed=self._feed, name=f"{name}-panel")
        canvas.figure.axis.ticker.desired_num_ticks = 3
        colour = style_of(name).colour
        contour = Patches(xs="xs", ys="ys", fill_color=colour, fill_alpha=0.09, line_color=colour, line_width=1)
        canvas.add(f"{name}-replicates", Scatter(**AT, size=2, fill_color=INK, fill_alpha=0.5, line_color=None))
        canvas.add(f"{name}-contours", contour, source_name=f"{name}-contours")
        estimate = Scatter(**AT, size=12, marker="plus", fill_color="#222222", line_color="white")
        canvas.add(f"{name}-estimate", estimate, legend="Estimate")
        canvas.add(f"{name}-truth", truth_mark(16), legend="Truth")
        return canvas

    def choose(self, chosen: Sequence[str], stale: Collection[str]) -> None:
        """Show these panels, and dim those that are out of date."""
        self._chosen = chosen
        self._clouds = {name: cloud for name, cloud in self._clouds.items() if name in chosen and name not in stale}
        self._feed.send({f"{name}-truth": {} for name in stale})  # it may have just been hidden
        cells = len(chosen) + 1  # the key takes one
        self.layout.styles = {"--across": str(cells if cells <= 4 else math.ceil(cells / 2))}
        for name, tile in self._tiles.items():
            tile.param.update(visible=name in chosen, styles={"opacity": "0.35" if name in stale else "1"})

    def show(self, clouds: dict[str, Cloud], settled: bool) -> None:
        self._clouds |= clouds
        for name, cloud in clouds.items():
            area = "no region" if cloud.area is None else square_metres(cloud.area)
            self._captions[name].object = f"{series_label(name)}:\n{area}"
            self._canvases[name].title = f"{series_label(name)}: {area}"
            self._tiles[name].styles = {"opacity": "1"}
            self._feed.send(cloud.layers)
        shown = {name: self._clouds[name] for name in self._chosen if name in self._clouds}
        self._notes.object = "\n".join([_KEY, *_remarks(shown)])
        extents = [cloud.extent for cloud in shown.values() if len(cloud.extent)]
        if extents:
            box = _common_box(extents)
            # The axes stay put until every panel is in, unless the picture has left them.
            if (settled and len(shown) == len(self._chosen)) or not _within(box.mean(axis=0), self._box):
                self._box = box
                for canvas in self._canvases.values():
                    canvas.fit(box, margin=0.04)

    def figure(self) -> list[Any]:
        return [self._canvases[name].snapshot() for name in self._chosen]


def _common_box(extents: list[Floats]) -> Floats:
    lows, highs = (np.array([bound(extent, axis=0) for extent in extents]) for bound in (np.min, np.max))
    low, high = np.median(lows, axis=0), np.median(highs, axis=0)
    slack = (_WIDEST - 1) / 2 * (high - low).max()
    return np.array([np.maximum(lows.min(axis=0), low - slack), np.minimum(highs.max(axis=0), high + slack)])


def _within(point: Floats, box: Floats) -> bool:
    return bool(((box[0] < point) & (point < box[1])).all())


def _remarks(clouds: dict[str, Cloud]) -> list[str]:
    """Each message once, after the bootstraps that it concerns."""
    concerned: dict[str, list[str]] = {}
    for name, cloud in clouds.items():
        if cloud.message:
            concerned.setdefault(cloud.message, []).append(series_label(name))
    return [said if len(names) == len(clouds) else f"{', '.join(names)}: {said}" for said, names in concerned.items()]
