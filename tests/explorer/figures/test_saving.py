import io
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import numpy as np
import pytest
from bokeh.models import ColorBar, LinearColorMapper, LogColorMapper, Span
from bokeh.plotting import figure
from bokeh.transform import linear_cmap
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image

from explorer.figures.saving import figure_bytes, figure_table, redraw

RED, WHITE = (255, 0, 0), (255, 255, 255)
BOX = [[1, 4, 4, 1]], [[1, 1, 4, 4]]
TWO_BY_TWO = {"x": 0, "y": 0, "dw": 10, "dh": 10}
CORNER = np.array([[1.0, 0], [0, 0]])
THICK = {"line_color": "red", "line_width": 12}


def colours_at(plot, *points):
    plot.grid.visible = False
    drawing = redraw([plot])
    canvas = FigureCanvasAgg(drawing)
    canvas.draw()
    pixels = np.asarray(canvas.buffer_rgba())
    return [tuple(pixels[-int(y), int(x), :3]) for x, y in drawing.axes[0].transData.transform(points)]


@pytest.mark.parametrize(
    "draw",
    [
        lambda p: p.scatter([2], [3], size=30, color=["#ff0000"], marker=["hex"]),
        lambda p: p.scatter(
            "x", "y", size=30, color=linear_cmap("y", ["blue", "red"], 0, 4), source={"x": [2], "y": [3]}
        ),
        lambda p: p.line([1, 3], [3, 3], **THICK),
        lambda p: p.multi_line([[1, 3], []], [[3, 3], []], **THICK),
        lambda p: p.segment([1], [3], [3], [3], **THICK),
        lambda p: p.patches(*BOX, color="rgb(255, 0, 0)"),
        lambda p: p.multi_polygons([[[[0, 10, 10, 0], [6, 9, 9, 6]]]], [[[[0, 0, 10, 10], [1, 1, 9, 9]]]], color=RED),
        lambda p: p.quad([1], [4], [4], [1], color="red"),
        lambda p: p.varea([1, 4], 1, [4, 4], color="red"),
        lambda p: p.image([CORNER], color_mapper=LinearColorMapper(palette=["white", "red"]), **TWO_BY_TWO),
        lambda p: p.image_rgba([(CORNER * 0xFF0000FF).astype(np.uint32)], **TWO_BY_TWO),
        lambda p: p.text(
            [2], [3], ["█"], color="red", text_font_size="30px", text_align="center", text_baseline="middle"
        ),
        lambda p: p.vspan([2], **THICK),
        lambda p: p.add_layout(Span(location=2, dimension="height", **THICK)),
    ],
)
def test_each_glyph_paints_its_own_place_and_no_other(draw):
    plot = figure(x_range=(0, 10), y_range=(0, 10))
    draw(plot)
    assert colours_at(plot, (2, 3), (7, 3), (7, 7)) == [RED, WHITE, WHITE]


def test_later_layers_cover_earlier_ones_and_hidden_ones_are_skipped():
    plot = figure(x_range=(0, 10), y_range=(0, 10))
    plot.line([1, 3], [3, 3], line_width=12)
    plot.patches(*BOX, color="red", name="box")
    plot.scatter([2], [3], size=30, visible=False)
    plot.scatter([], [])
    assert colours_at(plot, (2, 3)) == [RED]
    assert figure_table(plot).layer.unique().tolist() == ["Line", "box"]


def test_axes_keep_their_scale_limits_and_aspect():
    logarithmic, equal = figure(y_axis_type="log", x_range=(5, 1)), figure(match_aspect=True)
    for plot in (logarithmic, equal):
        plot.multi_line([[1, 2]], [[10, 1000]])
    first, second = redraw([logarithmic, equal]).axes
    assert (first.get_yscale(), first.get_xlim(), second.get_aspect()) == ("log", (5, 1), 1)
    assert 1 < first.get_ylim()[0] < 10 < 1000 < first.get_ylim()[1]


def test_text_stays_text():
    text = r"$\frac{$ <script>&"
    plot = figure(title=text + "\x01", x_axis_label=text)
    plot.text([0], [0], [text])
    plot.line([0, 1], [0, 1], legend_label=text)
    mapper = LogColorMapper(palette=["white", "red"])
    plot.image([CORNER * 99 + 1], color_mapper=mapper, **TWO_BY_TWO)
    plot.add_layout(ColorBar(color_mapper=mapper, title=text), "right")
    texts = [each.strip() for each in ElementTree.fromstring(figure_bytes(plot, "svg")).itertext()]
    assert texts.count(text) == 5
    assert "50" in texts  # the colour bar's scale, in plain figures


def test_threads_write_the_same_files():
    plot = figure()
    plot.line([0, 1], [0, 1])
    with ThreadPoolExecutor(3) as pool:
        files = list(pool.map(figure_bytes, [plot] * 6, ["svg", "pdf", "png"] * 2))
    assert files[:3] == files[3:]
    assert files[1].startswith(b"%PDF")
    assert Image.open(io.BytesIO(files[2])).width > 1200


def test_the_table_holds_the_numbers_that_are_drawn():
    plot = figure(title="Map")
    plot.scatter("x", "y", source={"x": [1], "y": [2], "name": ["A1"]}, name="anchors")
    plot.image([CORNER], **TWO_BY_TWO)
    table = figure_table(plot)
    assert table.iloc[0, :6].tolist() == ["Map", "anchors", "A1", 1, 1, 2]
    assert table.query("value == 1")[["x", "y"]].values.tolist() == [[2.5, 2.5]]
    assert figure_table(figure()).empty
