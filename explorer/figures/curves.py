"""Every curve chart, from a tidy table.

A chart is one HoloViews element, whose hook keeps the lines, bands and mark in three more Bokeh sources. An overlay of
four elements would cost about three times as much to build and to update.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import holoviews as hv
import holoviews.plotting.bokeh
import numpy as np
import pandas as pd
from bokeh.core.properties import value
from bokeh.models import (
    ColumnDataSource,
    DataRange1d,
    FixedTicker,
    Legend,
    LegendItem,
    LogAxis,
    MultiLine,
    Patches,
    PrintfTickFormatter,
    Range1d,
    VSpan,
)

from engine.arrays import Floats
from engine.estimators.registry import METHODS
from explorer.figures.layers import DECORATION
from explorer.figures.style import INK, style_of

AXIS_LABELS = {
    "u": "Anchor uncertainty u (m²)",
    "nlos_ratio": "NLOS ratio",
    "k": "Ranges per anchor K",
    "particles": "Particles Nₚ",
    "los_std": "Clear-range spread δ₁ (m)",
    "nlos_std": "Blocked-range spread δ₂ (m)",
    "nlos_mean": "Blocked-range excess (m)",
    "target.variance": "Prior variance (m²)",
    "iteration": "Iteration",
    "rmse": "RMSE (m)",
    "bcrb": "√BCRB",
    "contamination": "Contamination ε",
    "coverage": "Coverage",
}
BOOTSTRAP_LABELS = {
    "rspb": "RSPB",
    "classical": "Classical",
    "stratified": "Stratified",
    "stratified-improved": "Improved stratified",
    "ifb": "IFB",
    "ifb-improved": "Improved IFB",
    "frb": "FRB",
}
_MOST_MARKERS = 16  # on one line


@dataclass
class _Line:
    label: str
    x: Floats
    y: Floats
    colour: str = INK
    dash: str = "dashed"
    marker: str | None = None
    band: tuple[Floats, Floats] | None = None
    pinned: bool = False


@dataclass
class _Extras:
    """What the hook draws besides the markers."""

    lines: list[_Line]
    mark: float | None
    legend: str | None
    y_limits: tuple[float, float]
    axis_labels: tuple[str, str]


def series_label(name: str) -> str:
    """A method's or bootstrap's name for people, with any advantage that it has."""
    method = METHODS.get(name)
    if method is None:
        return BOOTSTRAP_LABELS.get(name, name)
    return f"{method.label} ({method.advantage})" if method.advantage and name != "prior" else method.label


def curves(
    table: pd.DataFrame,
    x: str,
    y: str,
    by: str = "method",
    *,
    band: tuple[str, str] | None = None,
    reference: str | None = None,
    diagonal: bool = False,
    mark: float | None = None,
    pinned: pd.DataFrame | None = None,
    labels: Mapping[str, str] | None = None,
    title: str = "",
    log_x: bool = False,
    log_y: bool = False,
    y_limits: tuple[float, float] = (np.nan, np.nan),
    legend: Literal["right", "below"] | None = "right",
) -> hv.Scatter:
    """A line of `y` against `x` for each value of `by`. Add the size with `.opts(…)`.

    `band` names the columns of a shaded interval and `reference` that of a dashed line, such as the bound; `diagonal`
    draws y = x from 0 to 1, and `mark` a vertical line. `pinned` is scene A's table, drawn dashed beside this one.
    `labels` renames columns and series. A limit of NaN follows the data. In a DynamicMap, everything may change from
    frame to frame but `log_x`, `log_y` and `legend`.
    """
    names = AXIS_LABELS | dict(labels or {})
    lines = _lines(table, x, y, by, band, reference, names, log_y)
    if diagonal:
        lines.append(_Line(names.get("diagonal", "Ideal"), np.array([0.0, 1.0]), np.array([0.0, 1.0])))
    if pinned is not None:
        for line in _lines(pinned, x, y, by, None, reference, names, log_y):
            dash = "dashed" if line.marker else "dotted"
            lines.append(_Line(f"A: {line.label}", line.x, line.y, line.colour, dash, line.marker, pinned=True))
    markers = _markers(lines)
    extras = _Extras(lines, mark, legend, _fill_in(y_limits, lines, log_y), (names.get(x, x), names.get(y, y)))
    return hv.Scatter(markers, "x", list(markers)[1:], datatype=["dictionary"]).opts(
        backend="bokeh",
        color="color",  # columns named as their options, or HoloViews drops them when every row is alike
        marker="marker",
        fill_alpha="fill_alpha",
        size="size",
        hover_tooltips=[("", "@label"), ("at", "@x"), ("is", "@y")],
        title=title.replace("{", "{{").replace("}", "}}"),
        logx=log_x,
        logy=log_y,
        show_grid=True,
        show_legend=False,
        apply_ranges=False,  # the hook sets the axes, bands included
        shared_axes=False,
        default_tools=[],
        toolbar=None,
        hooks=[partial(_draw, extras)],
    )


def _lines(
    table: pd.DataFrame,
    x: str,
    y: str,
    by: str,
    band: tuple[str, str] | None,
    reference: str | None,
    names: Mapping[str, str],
    log_y: bool,
) -> list[_Line]:
    if table.empty:
        return []
    xs, groups = table[x].to_numpy(float), table[by].to_numpy(str)
    order = np.argsort(xs, kind="stable")

    def heights(column: str) -> Floats:
        values = table[column].to_numpy(float)
        return np.where(np.isfinite(values) & ((values > 0) | (not log_y)), values, np.nan)

    ys, edges = heights(y), [heights(column) for column in band or ()]
    lines = []
    for name in dict.fromkeys(groups.tolist()):
        rows = order[groups[order] == name]
        colour, marker = style_of(name)
        interval = (edges[0][rows], edges[1][rows]) if band else None
        lines.append(
            _Line(names.get(name) or series_label(name), xs[rows], ys[rows], colour, "solid", marker, interval)
        )
    if reference:
        _, rows = np.unique(xs, return_index=True)
        lines.append(_Line(names.get(reference, reference), xs[rows], heights(reference)[rows]))
    return lines


def _fill_in(limits: tuple[float, float], lines: list[_Line], log: bool) -> tuple[float, float]:
    """Worked out here, as a range that Bokeh fits itself ignores a limit that changes."""
    heights = np.concatenate([[], *(each for line in lines for each in (line.y, *(line.band or ())))])
    heights = heights[np.isfinite(heights)] if np.isfinite(heights).any() else np.ones(1)
    scaled = np.log(heights) if log else heights
    padded = np.array([scaled.min(), scaled.max()]) + np.array([-0.05, 0.05]) * (np.ptp(scaled) or 1)
    low, high = np.where(np.isnan(limits), np.exp(padded) if log else padded, limits).tolist()
    return low, high


def _markers(lines: list[_Line]) -> dict[str, np.ndarray]:
    """Row i belongs to line i, for as many rows as there are lines: a legend item has one index for both."""
    points = [(step, line) for line in lines for step in range(len(line.x))]
    points = sorted((point for point in points if point[1].marker), key=lambda point: point[0] > 0)
    # With no rows HoloViews leaves out the style columns, and the browser complains.
    points = points or [(0, _Line("", np.ones(1), np.ones(1), marker="circle"))]
    shown = [bool(line.label) and step % -(-len(line.x) // _MOST_MARKERS) == 0 for step, line in points]
    return {
        "x": np.array([line.x[step] for step, line in points], dtype=float),
        "y": np.array([line.y[step] for step, line in points], dtype=float),
        "label": np.array([line.label for _, line in points], dtype=object),
        "color": np.array([line.colour for _, line in points], dtype=object),
        "marker": np.array([line.marker for _, line in points], dtype=object),
        "fill_alpha": np.array([0.0 if line.pinned else 1.0 for _, line in points]),
        "size": np.where(shown, 7.0, 0.0),
    }


def _draw(extras: _Extras, plot: Any, _element: hv.Element) -> None:
    handles = plot.handles
    if "lines" not in handles:
        _add_layers(plot, extras.legend)
    handles["lines"].data_source.data = {  # as lists: Bokeh sends each array in a message of its own
        "xs": [line.x.tolist() for line in extras.lines],
        "ys": [line.y.tolist() for line in extras.lines],
        "label": [line.label for line in extras.lines],
        "colour": [line.colour for line in extras.lines],
        "dash": [line.dash for line in extras.lines],
    }
    handles["bands"].data_source.data = _bands(extras.lines)
    handles["mark"].data_source.data = {"x": [] if extras.mark is None else [extras.mark]}
    plot.state.y_range.update(start=extras.y_limits[0], end=extras.y_limits[1])
    spans = np.concatenate([[], *(line.x for line in extras.lines)]), np.array(extras.y_limits)
    for axis, values in zip((plot.state.xaxis[0], plot.state.yaxis[0]), spans, strict=True):
        if isinstance(axis.ticker, FixedTicker):
            axis.ticker.ticks = _log_ticks(values)
    # Told of a new label, HoloViews would also put back the light theme's colours and sizes.
    plot.state.xaxis.axis_label, plot.state.yaxis.axis_label = extras.axis_labels
    if extras.legend:
        _fill_legend(handles, extras.lines)


def _add_layers(plot: Any, legend: str | None) -> None:
    figure, handles = plot.state, plot.handles
    markers = handles["glyph_renderer"]

    def source(*columns: str) -> ColumnDataSource:
        return ColumnDataSource({column: [] for column in columns})

    handles["bands"] = figure.add_glyph(
        source("xs", "ys", "colour"),
        Patches(xs="xs", ys="ys", fill_color="colour", fill_alpha=0.16, line_color=None),
        name="95% interval",
    )
    handles["mark"] = figure.add_glyph(source("x"), VSpan(x="x", line_color=INK, line_alpha=0.7), name="current value")
    handles["lines"] = figure.add_glyph(
        source("xs", "ys", "colour", "dash"),
        MultiLine(xs="xs", ys="ys", line_color="colour", line_dash="dash", line_width=2, line_join="round"),
        name="curve",
    )
    markers.tags = [DECORATION]
    figure.renderers = [handles["bands"], handles["mark"], handles["lines"], markers]
    figure.grid.grid_line_color, figure.grid.grid_line_alpha = INK, 0.18
    figure.axis.axis_label_text_font_style, figure.axis.minor_tick_line_color = "normal", None
    for axis in figure.select(LogAxis):
        axis.update(formatter=PrintfTickFormatter(format="%g"), ticker=FixedTicker())
    figure.x_range, figure.y_range = DataRange1d(range_padding=0.05), Range1d()
    figure.output_backend = "canvas"  # HoloViews asks for WebGL, which is slow to start for so few points
    if legend:
        columns = 3 if legend == "below" else 1
        handles["key"] = Legend(border_line_color=None, background_fill_alpha=0, ncols=columns, spacing=2, padding=2)
        figure.add_layout(handles["key"], legend)


def _log_ticks(values: Floats) -> list[float]:
    """Bokeh's own are evenly spaced numbers under two decades, which leaves the low end bare."""
    low, high = np.percentile(np.log10(values[values > 0]) if (values > 0).any() else 0, [0, 100])
    steps = [1] if high - low > 3 else [1, 2, 5] if high - low > 1 else [1, 1.5, 2, 3, 5, 7]
    decades = range(math.floor(low) - 1, math.ceil(high) + 1, 1 + int(high - low) // 7)
    return [step * 10.0**decade for decade in decades for step in steps]


def _bands(lines: list[_Line]) -> dict[str, list[Any]]:
    data: dict[str, list[Any]] = {"xs": [], "ys": [], "colour": [], "label": []}
    for line in lines:
        if line.band is not None:
            low, high = line.band
            known = np.isfinite(low + high)
            data["xs"].append(np.concatenate([line.x[known], line.x[known][::-1]]).tolist())
            data["ys"].append(np.concatenate([low[known], high[known][::-1]]).tolist())
            data["colour"].append(line.colour)
            data["label"].append(line.label)
    return data


def _fill_legend(handles: dict[str, Any], lines: list[_Line]) -> None:
    entries = [(line.label, index, bool(line.marker)) for index, line in enumerate(lines) if not line.pinned]
    if len(entries) < len(lines):
        entries.append(("Scene A, pinned", len(entries), False))
    if entries != handles.get("entries"):
        handles["entries"] = entries
        renderers = [handles["lines"], handles["glyph_renderer"]]
        handles["key"].items = [
            LegendItem(label=value(label), index=index, renderers=renderers[: 1 + marked])
            for label, index, marked in entries
        ]
