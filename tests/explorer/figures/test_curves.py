import holoviews as hv
import numpy as np
import pandas as pd
from bokeh.core.validation import check_integrity
from bokeh.models import HoverTool

from explorer.figures.curves import curves
from explorer.figures.layers import figure_table, legend_entries
from explorer.figures.style import style_of

TABLE = pd.DataFrame(
    {"u": [50, 50, 0, 0], "method": ["vbl", "pso-perfect"] * 2, "rmse": [9.0, 8.0, 7.0, 6.0], "bcrb": [5, 5, 4, 4]}
).eval("low = rmse - 1\nhigh = rmse + 1")


def chart(table, **options):
    return curves(table, "u", "rmse", band=("low", "high"), reference="bcrb", **options)


def drawn(figure, layer):
    rows = figure_table(figure).query("layer == @layer")
    return {name: list(zip(each.x, each.y, strict=True)) for name, each in rows.groupby("series")}


def test_it_draws_each_series_in_order_with_its_band_and_the_bound():
    assert drawn(chart(TABLE), "curve") == {
        "VBL (uses the prior)": [(0, 7), (50, 9)],
        "PSO perfect (knows the labels)": [(0, 6), (50, 8)],
        "√BCRB": [(0, 4), (50, 5)],
    }
    assert drawn(chart(TABLE), "95% interval")["VBL (uses the prior)"] == [(0, 6), (50, 8), (50, 10), (0, 8)]


def test_a_dynamic_map_fills_and_empties_in_place(caplog):
    pipe = hv.streams.Pipe(data=pd.DataFrame())
    live = hv.DynamicMap(lambda data: chart(data, mark=len(data), pinned=data), streams=[pipe])
    plot = hv.renderer("bokeh").get_plot(live)
    figure, renderers = plot.state, list(plot.state.renderers)
    pipe.send(TABLE)
    assert figure.renderers == renderers
    assert drawn(figure, "curve")["A: √BCRB"] == [(0, 4), (50, 5)]
    assert figure_table(figure).query("layer == 'current value'").x.tolist() == [4]
    [markers] = figure.select_one(HoverTool).renderers
    assert markers.data_source.data["label"][0] == "VBL (uses the prior)"
    pipe.send(TABLE.iloc[:0])
    assert not legend_entries(figure)
    assert not caplog.records  # HoloViews only logs a hook's errors


def test_a_chart_that_shrinks_to_one_method_keeps_its_columns_and_takes_new_labels():
    pipe = hv.streams.Pipe(data=TABLE)
    live = hv.DynamicMap(lambda data: chart(data, labels={"u": str(len(data))}), streams=[pipe])
    figure = hv.renderer("bokeh").get_plot(live).state
    figure.xaxis.axis_label_text_color = "white"  # as the browser's dark theme does
    pipe.send(TABLE.query("method == 'vbl'"))
    assert not check_integrity(figure.references()).error
    assert (figure.xaxis.axis_label, figure.xaxis.axis_label_text_color) == ("2", "white")


def test_each_legend_entry_shows_its_own_colour_and_marker():
    entries = legend_entries(hv.render(chart(TABLE, pinned=TABLE, labels={"vbl": "Mine"})))
    assert [text for text, _, _ in entries] == ["Mine", "PSO perfect (knows the labels)", "√BCRB", "Scene A, pinned"]
    _, (line, marker), row = entries[1]
    assert (line.data_source.data["colour"][row], marker.data_source.data["marker"][row]) == style_of("pso-perfect")


def test_a_log_axis_leaves_out_what_it_cannot_show():
    heights = figure_table(chart(TABLE.assign(rmse=[0, np.inf, np.nan, 3]), log_y=True)).query("layer == 'curve'").y
    assert heights.dropna().tolist() == [3, 4, 5]
