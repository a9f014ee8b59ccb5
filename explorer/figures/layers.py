"""Read a Bokeh figure: what each visible renderer draws, and its numbers as a table."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from bokeh.core.property.vectorization import Field, Value
from bokeh.models import GlyphRenderer, Legend, Plot

DECORATION = "decoration"  # a renderer with this tag is drawn, but left out of the table


class Layer:
    """A glyph renderer, whose properties read the same whether they are fields or values."""

    def __init__(self, renderer: GlyphRenderer) -> None:
        self.renderer, self.glyph, self.data = renderer, renderer.glyph, renderer.data_source.data
        self.kind = type(self.glyph).__name__
        self.size = min(map(len, self.data.values()), default=1)

    def __getitem__(self, name: str) -> Sequence[Any]:
        """A value for each row. Of transforms, only colour mappers are applied, by whoever draws."""
        setting = self.setting(name)
        if isinstance(setting, Field):
            return self.data[setting.field] if self.size else []
        return [setting.value if isinstance(setting, Value) else setting] * self.size

    def setting(self, name: str) -> Any:
        return self.glyph.lookup(name).get_value(self.glyph)

    def numbers(self, name: str) -> np.ndarray:
        return np.asarray(self[name], dtype=float)

    def rings(self) -> Iterator[tuple[int, np.ndarray]]:
        """Each row's lines or outlines, as (n, 2) arrays, for MultiLine, Patches and MultiPolygons."""
        for row, (xs, ys) in enumerate(zip(self["xs"], self["ys"], strict=True)):
            nested = self.kind == "MultiPolygons"
            pairs = (
                [pair for both in zip(xs, ys, strict=True) for pair in zip(*both, strict=True)]
                if nested
                else [(xs, ys)]
            )
            for x, y in pairs:
                yield row, np.column_stack([x, y]).astype(float)


def as_plots(figures: Any) -> list[Plot]:
    """One Bokeh figure or HoloViews object, or several."""
    if isinstance(figures, list | tuple):
        return [plot for each in figures for plot in as_plots(each)]
    if isinstance(figures, Plot):
        return [figures]
    import holoviews as hv

    return [hv.render(figures, backend="bokeh")]


def layers_of(plot: Plot) -> list[Layer]:
    """In the order of drawing."""
    levels = ["image", "underlay", "glyph", "guide", "annotation", "overlay"]
    shown = [each for each in plot.renderers if isinstance(each, GlyphRenderer) and each.visible]
    return [Layer(each) for each in sorted(shown, key=lambda each: levels.index(each.level))]


def annotations_of(plot: Plot, kind: Any) -> list[Any]:
    everything = [*plot.center, *plot.right, *plot.below, *plot.left, *plot.above, *plot.renderers]
    return [each for each in everything if isinstance(each, kind) and each.visible]


def legend_entries(plot: Plot) -> list[tuple[str, list[GlyphRenderer], int]]:
    """Each entry's text, its visible renderers, and the row that shows its look."""
    entries = []
    for item in [item for legend in annotations_of(plot, Legend) for item in legend.items if item.visible]:
        renderers = [each for each in item.renderers if each.visible]
        label = item.lookup("label").get_value(item)
        if renderers and isinstance(label, Field):
            texts = list(renderers[0].data_source.data[label.field])
            entries += [(str(text), renderers, texts.index(text)) for text in dict.fromkeys(texts)]
        elif renderers and label is not None:
            entries.append((str(getattr(label, "value", label)), renderers, item.index or 0))
    return entries


def text_of(label: Any) -> str:
    """A title or an axis label, which may be a string, a model or None."""
    return str(getattr(label, "text", label) or "")


def figure_table(figures: Any) -> pd.DataFrame:
    """A row per drawn point: `panel`, `layer`, `series` (its source's `label` or `name`), `part`, `x`, `y` and `value`.

    Columns that would be empty are left out, and so are pictures and text.
    """
    parts = []
    for number, plot in enumerate(as_plots(figures), 1):
        in_legend = {renderer: text for text, renderers, _ in legend_entries(plot) for renderer in renderers}
        for layer in layers_of(plot):
            if DECORATION in layer.renderer.tags or not layer.size:
                continue
            names = next((layer.data[key] for key in ("label", "name") if key in layer.data), None)
            for index, (rows, columns) in enumerate(_points(layer), 1):
                series = in_legend.get(layer.renderer) if names is None else np.asarray(names, dtype=object)[rows]
                heading = {"panel": text_of(plot.title) or number, "layer": layer.renderer.name or layer.kind}
                parts.append(pd.DataFrame(heading | {"series": series, "part": index} | columns))
    table = pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()
    optional = [column for column in ("series", "value") if column in table and table[column].notna().any()]
    order = ["panel", "layer", "series", "part", "x", "y", "value"]
    return table.reindex(
        columns=[column for column in order if column in optional or column not in ("series", "value")]
    )


def _points(layer: Layer) -> Iterator[tuple[Any, dict[str, Any]]]:
    """Runs of points, each with the source's row or rows that it comes from."""
    every = slice(None)
    if layer.kind in ("MultiLine", "Patches", "MultiPolygons"):
        for row, ring in layer.rings():
            yield row, {"x": ring[:, 0], "y": ring[:, 1]}
    elif layer.kind == "Image":
        for row, image in enumerate(layer["image"]):
            x, y, width, height = (layer[name][row] for name in ("x", "y", "dw", "dh"))
            down, across = (np.indices(np.shape(image)).reshape(2, -1) + 0.5) / np.reshape(np.shape(image), (2, 1))
            yield row, {"x": x + width * across, "y": y + height * down, "value": np.ravel(image)}
    for x, y in _CORNERS.get(layer.kind, []):
        yield every, {"x": layer[x] if x else np.nan, "y": layer[y] if y else np.nan}


_CORNERS: dict[str, list[tuple[str | None, str | None]]] = {
    "Scatter": [("x", "y")],
    "Line": [("x", "y")],
    "Patch": [("x", "y")],
    "Segment": [("x0", "y0"), ("x1", "y1")],
    "Quad": [("left", "bottom"), ("right", "top")],
    "VArea": [("x", "y1"), ("x", "y2")],
    "VSpan": [("x", None)],
    "HSpan": [(None, "y")],
}
