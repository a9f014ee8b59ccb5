"""The tab's four charts. They follow a drag and the player, so they are Bokeh figures filled by the map's feed."""

from collections.abc import Callable
from dataclasses import dataclass

from bokeh.models import ColumnDataSource, DataRange1d, Glyph, Legend, LegendItem, Line, Quad, Scatter, Text, VSpan
from bokeh.plotting import figure

from explorer.figures.layers import DECORATION
from explorer.figures.style import BLOCKED, CLEAR, INK, style_of
from explorer.live.feed import Feed
from explorer.views.drawing import AT

VBL = style_of("vbl").colour
_SIDES = ["left", "right", "bottom", "top"]
_COLUMNS = {Quad: _SIDES, Text: ["x", "y", "name"], VSpan: ["x"]}


@dataclass(frozen=True)
class Chart:
    title: str
    x_label: str | None  # None hides the axis
    y_label: str
    extent: str  # the layer whose points the axes span
    layers: list[tuple[str, Glyph, str | None]]  # name, glyph and legend; one with no legend is decoration

    def live(self, feed: Feed) -> figure:
        plot = self._draw(lambda layer, columns: feed.source(layer, columns, f"vbl-{layer}"))
        plot.sizing_mode = "stretch_both"
        return plot

    def snapshot(self, feed: Feed) -> figure:
        def as_shown(layer: str, columns: list[str]) -> ColumnDataSource:
            return ColumnDataSource(dict(feed.latest.get(layer) or {column: [] for column in columns}))

        plot = self._draw(as_shown)
        shown = [(layer, legend) for layer, _, legend in self.layers if legend and feed.latest.get(layer)]
        items = [LegendItem(label=legend, renderers=list(plot.select(name=layer))) for layer, legend in shown]
        plot.add_layout(Legend(items=items), "right")
        plot.title = self.title
        return plot

    def _draw(self, source: Callable[[str, list[str]], ColumnDataSource]) -> figure:
        plot = figure(tools="", toolbar_location=None, x_axis_label=self.x_label, y_axis_label=self.y_label)
        plot.xaxis.visible = plot.xgrid.visible = self.x_label is not None
        plot.axis.axis_label_text_font_style = "normal"
        corners = Scatter(**AT, fill_color=None, line_color=None)
        extent = plot.add_glyph(source(self.extent, ["x", "y"]), corners, tags=[DECORATION])
        if not len(extent.data_source.data["x"]):  # until the first picture, or Bokeh complains that it has no range
            extent.data_source.data = {"x": [0, 1], "y": [0, 1]}
        plot.x_range, plot.y_range = (DataRange1d(renderers=[extent], range_padding=0.08) for _ in range(2))
        for layer, glyph, legend in self.layers:
            columns = _COLUMNS.get(type(glyph), ["x", "y"])
            plot.add_glyph(source(layer, columns), glyph.clone(), name=layer, tags=[] if legend else [DECORATION])
        return plot


def _dots(colour: str, marker: str = "circle", size: float = 9) -> Scatter:
    return Scatter(**AT, marker=marker, size=size, fill_color=colour, fill_alpha=0.8, line_color=colour)


def _line(colour: str, dash: str = "solid") -> Line:
    return Line(**AT, line_color=colour, line_width=2.5, line_dash=dash)


def _bars(colour: str, alpha: float) -> Quad:
    return Quad(**{side: side for side in _SIDES}, fill_color=colour, fill_alpha=alpha, line_color=None)


LABELS = Chart(
    "Which ranges are blocked",
    None,
    "NLOS probability",
    "labels_extent",
    [
        ("dividers", VSpan(x="x", line_color=INK, line_alpha=0.35), None),
        ("names", Text(**AT, text="name", text_color=INK, text_font_size="0.85em", text_align="center"), None),
        ("ranges", _dots(VBL), "Range"),
        ("truly_clear", _dots(CLEAR), "Truly clear"),
        ("truly_blocked", _dots(BLOCKED, "triangle"), "Truly blocked"),
    ],
)
MIXTURE = Chart(
    "The errors’ mixture",
    "Range − distance (m)",
    "Ranges",
    "mixture_extent",
    [
        ("clear_bars", _bars(CLEAR, 0.7), "Taken for clear"),
        ("blocked_bars", _bars(BLOCKED, 0.4), "Taken for blocked"),
        ("clear_curve", _line(VBL), "Clear component"),
        ("blocked_curve", _line(BLOCKED), "Blocked component"),
    ],
)
SAMPLE_SIZE = Chart(
    "Effective sample size",
    "Iteration",
    "Particles, 1/Σω²",
    "size_extent",
    [
        ("anchor_size", _line(INK, "dashed"), "Anchors, on average"),
        ("target_size", _line(VBL), "Target"),
        ("size_now", _dots(VBL, size=12), None),
    ],
)
ELBO = Chart(
    "Evidence lower bound",
    "Iteration",
    "ELBO",
    "elbo_extent",
    [("elbo", _line(VBL), "ELBO"), ("elbo_now", _dots(VBL, size=12), None)],
)
CHARTS = (LABELS, MIXTURE, SAMPLE_SIZE, ELBO)
