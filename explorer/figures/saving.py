"""Save any figure of the product with no browser: a Bokeh figure is defined once, and redrawn here by matplotlib."""

import io
import math
import threading
from typing import Any

import matplotlib
import numpy as np
from bokeh.models import ColorBar, FixedTicker, LogScale, Plot, Span
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from engine.errors import InputError
from explorer.figures.glyphs import PAINTERS, POINTS_PER_PIXEL, colour_scale, dashes, plain, rgba, swatches
from explorer.figures.layers import Layer, annotations_of, as_plots, figure_table, layers_of, legend_entries, text_of

__all__ = ["FORMATS", "check_format", "figure_bytes", "figure_table"]

FORMATS = ("svg", "pdf", "png")

_STYLE: dict[Any, Any] = {
    "text.parse_math": False,
    "text.usetex": False,
    "font.size": 10.5,
    "axes.titlesize": 11.5,
    "figure.constrained_layout.wspace": 0.06,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#555555",
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-5, 9),
    "grid.color": "#e6e8eb",
    "legend.frameon": False,
    "legend.fontsize": 9.5,
    "legend.handlelength": 2.4,
    "pdf.fonttype": 42,  # journals refuse Type 3
    "svg.fonttype": "none",
    "svg.hashsalt": "rangelab",  # with no date either, the same figure gives the same file
}
_UNDATED: dict[str, dict[str, Any]] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}, "png": {}}
_drawing = threading.Lock()  # matplotlib's settings are global


def check_format(form: str) -> None:
    if form not in FORMATS:
        raise InputError(f"A figure is saved as {', '.join(FORMATS)}, not {form!r}.")


def figure_bytes(figures: Any, form: str) -> bytes:
    """A Bokeh figure or a HoloViews object, or several as panels over one legend, as "svg", "pdf" or "png"."""
    check_format(form)
    plots, file = as_plots(figures), io.BytesIO()
    with _drawing, matplotlib.rc_context(_STYLE):
        figure = redraw(plots)
        figure.savefig(file, format=form, dpi=250, bbox_inches="tight", pad_inches=0.08, metadata=_UNDATED[form])
    return file.getvalue()


def redraw(plots: list[Plot]) -> Figure:
    columns = len(plots) if len(plots) <= 3 else min(math.ceil(len(plots) / 2), 4)
    rows = math.ceil(len(plots) / columns)
    width, height = (6.0, 4.4) if len(plots) == 1 else (4.8, 4.1) if len(plots) == 2 else (3.9, 3.6)
    figure = Figure((width * columns, height * rows), layout="compressed")
    key: dict[str, Any] = {}
    for number, plot in enumerate(plots, 1):
        _draw_panel(figure.add_subplot(rows, columns, number), plot)
        for text, renderers, row in legend_entries(plot):
            if handles := tuple(handle for each in renderers for handle in swatches(Layer(each), row)):
                key.setdefault(plain(text), handles)
    if key and len(figure.axes) == 1:
        legend = figure.axes[0].legend(key.values(), key, loc="center left", bbox_to_anchor=(1.01, 0.5))
        figure.set_figwidth(width + legend.get_window_extent().width / figure.dpi)
    elif key:
        figure.legend(key.values(), key, loc="outside lower center", ncols=min(len(key), 3 if columns == 1 else 4))
    return figure


def _draw_panel(axes: Axes, plot: Plot) -> None:
    for axis, scale, models in ((axes.xaxis, plot.x_scale, plot.xaxis), (axes.yaxis, plot.y_scale, plot.yaxis)):
        if isinstance(scale, LogScale):
            axes.set(**{f"{axis.axis_name}scale": "log"})  # type: ignore[attr-defined]
        axis.set_visible(any(model.visible for model in models))
        for model in models[:1]:
            axis.set_label_text(plain(text_of(model.axis_label)))
    if plot.match_aspect:
        axes.set_aspect("equal")
    axes.grid(any(grid.visible and grid.grid_line_color for grid in plot.grid))
    axes.set_title(plain(text_of(plot.title)))

    layers = [layer for layer in layers_of(plot) if layer.size]
    for depth, layer in enumerate(layers):
        before = set(axes.get_children())
        PAINTERS[layer.kind](axes, layer)
        for artist in set(axes.get_children()) - before:
            artist.set_zorder(1 + depth / len(layers))
    for span in annotations_of(plot, Span):
        if span.location is not None:
            (axes.axvline if span.dimension == "height" else axes.axhline)(
                span.location,
                color=rgba(span.line_color, span.line_alpha),
                linewidth=span.line_width * POINTS_PER_PIXEL,
                linestyle=dashes(span.line_dash, span.line_width),
            )
    _set_limits(axes, plot)
    for bar in annotations_of(plot, ColorBar):
        _draw_colour_bar(axes, bar, layers)


def _set_limits(axes: Axes, plot: Plot) -> None:
    """An end that Bokeh leaves to the data is NaN."""
    axes.autoscale()
    for axis, span, limit in ((axes.xaxis, plot.x_range, axes.set_xlim), (axes.yaxis, plot.y_range, axes.set_ylim)):
        if span.start != span.end:
            limit(*(end if np.isfinite(end) else None for end in (span.start, span.end)))
        if axis.get_scale() == "log":
            _plain_log_ticks(axis)


def _draw_colour_bar(axes: Axes, bar: ColorBar, layers: list[Layer]) -> None:
    mapped = [layer for layer in layers if getattr(layer.glyph, "color_mapper", None) is bar.color_mapper]
    scale = colour_scale(
        bar.color_mapper, [value for each in mapped for image in each["image"] for value in image.flat]
    )
    drawn = axes.figure.colorbar(scale, ax=axes, label=plain(text_of(bar.title)), fraction=0.05, pad=0.03)
    if drawn.ax.get_yscale() == "log":
        _plain_log_ticks(drawn.ax.yaxis)
    if isinstance(bar.ticker, FixedTicker):
        drawn.set_ticks(list(bar.ticker.ticks))
        drawn.minorticks_off()


def _plain_log_ticks(axis: Axis) -> None:
    """Matplotlib's own are written in TeX."""
    low, high = sorted(axis.get_view_interval())
    steps = (1,) if high > 300 * low else (1, 2, 5) if high > 8 * low else (1, 1.5, 2, 3, 4, 5, 6, 8)
    axis.set_major_locator(LogLocator(subs=steps))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axis.set_minor_formatter(NullFormatter())
