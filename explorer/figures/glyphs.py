"""Draw each kind of Bokeh glyph with matplotlib."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib import colors, transforms
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, PathPatch
from matplotlib.path import Path

from explorer.figures.layers import Layer

POINTS_PER_PIXEL = 0.75
_DASHES = {"solid": [], "dashed": [6], "dotted": [2, 4], "dotdash": [2, 4, 6, 4], "dashdot": [6, 4, 2, 4]}
_SHAPES: dict[str, Any] = {
    "circle": "o", "square": "s", "diamond": "d", "triangle": "^", "inverted_triangle": "v", "hex": "H", "star": "*",
    "plus": "P", "cross": "+", "x": "x", "y": "1", "dot": ".", "dash": "_", "asterisk": (8, 2, 0),
    "triangle_pin": (3, 1, 0), "square_pin": (4, 1, 45),
}  # fmt: skip


def plain(text: Any) -> str:
    """Without the control characters that would break an SVG file."""
    return re.sub("[\x00-\x09\x0b-\x1f\ud800-\udfff\ufffe\uffff]", " ", str(text))


def rgba(colour: Any, alpha: float = 1.0) -> tuple[float, float, float, float]:
    """From any of Bokeh's spellings of a colour."""
    if colour is None or (isinstance(colour, str) and colour == "transparent"):
        return 0, 0, 0, 0
    if isinstance(colour, str) and colour.startswith("rgb"):
        colour = [float(number) for number in re.findall(r"[\d.]+", colour)]
    if isinstance(colour, str):
        red, green, blue, own = colors.to_rgba(colour)
    else:
        red, green, blue, own = *(channel / 255 for channel in colour[:3]), (*colour, 1.0)[3]
    return red, green, blue, own * float(np.clip(np.nan_to_num(alpha), 0, 1))


def dashes(dash: Any, width: float) -> Any:
    """Bokeh's dashes are in pixels, and matplotlib's in line widths."""
    pattern = _DASHES[dash] if isinstance(dash, str) else list(dash)
    return (0, [length / max(width, 0.5) for length in pattern * 2]) if pattern else "solid"


def colour_scale(mapper: Any, values: Any = ()) -> ScalarMappable:
    palette: colors.Colormap = colors.ListedColormap([rgba(colour) for colour in mapper.palette])
    ends = {"under": mapper.low_color, "over": mapper.high_color, "bad": mapper.nan_color}
    palette = palette.with_extremes(**{end: rgba(colour) for end, colour in ends.items() if colour is not None})
    norm = (colors.LogNorm if type(mapper).__name__ == "LogColorMapper" else colors.Normalize)(mapper.low, mapper.high)
    norm.autoscale_None(np.ma.masked_invalid(values))
    return ScalarMappable(norm, palette)


def _paint(layer: Layer, part: str) -> np.ndarray:
    """(rows, 4) for the part "line", "fill" or "text"."""
    values: Any = layer[f"{part}_color"]
    mapper = getattr(layer.setting(f"{part}_color"), "transform", None)
    if hasattr(mapper, "palette"):
        values = [
            colors.to_hex(each, keep_alpha=True) for each in colour_scale(mapper, values).to_rgba(np.array(values))
        ]
    return np.array([rgba(*pair) for pair in zip(values, layer[f"{part}_alpha"], strict=True)]).reshape(-1, 4)


def _strokes(layer: Layer) -> dict[str, Any]:
    widths = layer.numbers("line_width")
    styles = [dashes(*pair) for pair in zip(layer["line_dash"], widths, strict=True)]
    return {"edgecolor": _paint(layer, "line"), "linewidth": widths * POINTS_PER_PIXEL, "linestyle": styles}


def _stroke(layer: Layer, row: int) -> dict[str, Any]:
    return {key.removeprefix("edge"): values[row] for key, values in _strokes(layer).items()}


def _outline(layer: Layer, row: int) -> dict[str, Any]:
    edge = {key: values[row] for key, values in _strokes(layer).items()} if hasattr(layer.glyph, "line_color") else {}
    return {"facecolor": _paint(layer, "fill")[row], "linewidth": 0} | edge


def _shapes(marker: str) -> list[Any]:
    """A marker such as "circle_dot" is two, one on the other."""
    return [_SHAPES[name] for name in ([marker] if marker in _SHAPES else marker.rsplit("_", 1))]


def _inner_colour(fill: np.ndarray, line: np.ndarray) -> np.ndarray:
    return np.where(fill[..., 3:] > 0.5, 1.0, line)


def _scatter(axes: Axes, layer: Layer) -> None:
    x, y, markers = layer.numbers("x"), layer.numbers("y"), np.array(layer["marker"], dtype=object)
    sizes, widths = layer.numbers("size") * POINTS_PER_PIXEL, layer.numbers("line_width") * POINTS_PER_PIXEL
    fill, line = _paint(layer, "fill"), _paint(layer, "line")
    for marker in dict.fromkeys(markers):
        rows = (markers == marker) & (sizes > 0) & np.isfinite(x + y)
        for depth, shape in enumerate(_shapes(marker)):
            ink = _inner_colour(fill, line) if depth else line
            area = (sizes[rows] * (0.6 if depth else 1)) ** 2
            drawn = axes.scatter(x[rows], y[rows], area, marker=shape, linewidths=widths[rows])
            drawn.set(facecolor=(ink if depth else fill)[rows], edgecolor=ink[rows])


def _line(axes: Axes, layer: Layer) -> None:
    axes.plot(layer.numbers("x"), layer.numbers("y"), **_stroke(layer, 0))


def _lines(axes: Axes, layer: Layer) -> None:
    if layer.kind == "Segment":
        paths = list(np.column_stack([layer.numbers(name) for name in ("x0", "y0", "x1", "y1")]).reshape(-1, 2, 2))
    else:
        paths = [ring for _, ring in layer.rings()]
    axes.add_collection(LineCollection(paths, **_strokes(layer)), autolim=False)
    axes.update_datalim(np.concatenate(paths))


def _polygons(axes: Axes, layer: Layer) -> None:
    """Rings inside rings are holes, as in Bokeh; NaN separates a patch's islands."""
    rows: dict[int, list[Path]] = {}
    for row, points in layer.rings():
        for ring in np.split(points, np.flatnonzero(np.isnan(points).any(axis=1))):
            ring = ring[np.isfinite(ring).all(axis=1)]
            if len(ring) > 2:
                rows.setdefault(row, []).append(Path(np.vstack([ring, ring[:1]]), closed=True))
    for row, rings in rows.items():
        axes.add_artist(
            PathPatch(Path.make_compound_path(*(_wound(ring, rings) for ring in rings)), **_outline(layer, row))
        )
        axes.update_datalim(np.concatenate([ring.vertices for ring in rings]))


def _wound(ring: Path, rings: list[Path]) -> Path:
    """Matplotlib leaves a ring unfilled if it turns against the one around it."""
    points = np.asarray(ring.vertices)
    x, y = (points - points[0]).T
    is_hole = sum(other.contains_point(tuple(points[0])) for other in rings if other is not ring) % 2 == 1
    return Path(points[::-1] if (x[:-1] @ y[1:] > x[1:] @ y[:-1]) == is_hole else points, closed=True)


def _quads(axes: Axes, layer: Layer) -> None:
    left, right, bottom, top = (layer.numbers(name) for name in ("left", "right", "bottom", "top"))
    corners = np.column_stack([left, bottom, right, bottom, right, top, left, top]).reshape(-1, 4, 2)
    axes.add_collection(PolyCollection(list(corners), facecolor=_paint(layer, "fill"), **_strokes(layer)))


def _area(axes: Axes, layer: Layer) -> None:
    axes.fill_between(layer.numbers("x"), layer.numbers("y1"), layer.numbers("y2"), **_outline(layer, 0))


def _spans(axes: Axes, layer: Layer) -> None:
    draw, name = (axes.axvline, "x") if layer.kind == "VSpan" else (axes.axhline, "y")
    for row, place in enumerate(layer.numbers(name)):
        draw(place, **_stroke(layer, row))


def _images(axes: Axes, layer: Layer) -> None:
    for row, image in enumerate(map(np.ascontiguousarray, layer["image"])):
        x, y, width, height, alpha = (float(layer[name][row]) for name in ("x", "y", "dw", "dh", "global_alpha"))
        if not image.size:
            continue
        if layer.kind == "Image":
            pixels = colour_scale(layer.glyph.color_mapper, image).to_rgba(np.ma.masked_invalid(image), bytes=True)
        else:
            pixels = image.view(np.uint8).reshape(*image.shape[:2], 4)
        origin: Any = "lower" if layer.glyph.origin.startswith("bottom") else "upper"
        y -= height * layer.glyph.anchor.startswith("top")
        extent = (x, x + width, y, y + height)
        axes.imshow(
            pixels, extent=extent, origin=origin, alpha=alpha, aspect=axes.get_aspect(), interpolation="nearest"
        )


def _texts(axes: Axes, layer: Layer) -> None:
    names = (
        "x",
        "y",
        "text",
        "x_offset",
        "y_offset",
        "text_align",
        "text_baseline",
        "text_font_size",
        "text_font_style",
    )
    for *row, colour in zip(*(layer[name] for name in names), _paint(layer, "text"), strict=True):
        x, y, text, right, down, align, baseline, size, style = row
        if not np.isfinite(x + y):
            continue
        shift = transforms.offset_copy(axes.transData, axes.get_figure(root=True), right / 96, -down / 96)
        axes.text(
            x, y, plain(text), transform=shift, color=colour, clip_on=True, ha=align,
            va={"middle": "center", "top": "top", "hanging": "top"}.get(baseline, "bottom"),
            size=float(size[:-2]) * {"px": POINTS_PER_PIXEL, "pt": 1, "em": 10}[size[-2:]],
            weight="bold" if "bold" in style else "normal",
        )  # fmt: skip


PAINTERS: dict[str, Callable[[Axes, Layer], None]] = {
    "Scatter": _scatter, "Line": _line, "MultiLine": _lines, "Segment": _lines, "Patches": _polygons,
    "MultiPolygons": _polygons, "Quad": _quads, "VArea": _area, "VSpan": _spans, "HSpan": _spans, "Image": _images,
    "ImageRGBA": _images, "Text": _texts,
}  # fmt: skip


def swatches(layer: Layer, row: int) -> list[Artist]:
    """How a row of a layer looks in a legend."""
    if row >= layer.size or layer.kind in ("Image", "ImageRGBA", "Text"):
        return []
    if layer.kind != "Scatter":
        filled = hasattr(layer.glyph, "fill_color")
        return [Patch(**_outline(layer, row)) if filled else Line2D([], [], **_stroke(layer, row))]
    fill, line = _paint(layer, "fill")[row], _paint(layer, "line")[row]
    size = float(np.clip(layer["size"][row], 6, 12)) * POINTS_PER_PIXEL
    looks: list[Any] = [(size, fill, line), (0.6 * size, *[_inner_colour(fill, line)] * 2)]
    return [
        Line2D([], [], linestyle="", marker=shape, ms=across, mfc=tuple(face), mec=tuple(edge), mew=POINTS_PER_PIXEL)
        for shape, (across, face, edge) in zip(_shapes(layer["marker"][row]), looks, strict=False)
    ]
