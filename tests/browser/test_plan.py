import io
import re

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import expect

from engine import Scenario
from engine.planning import FloorMap
from explorer.figures.plan_tables import metres
from tests.browser.driver import MODEL

HALL = Scenario.load("uwb-hall").replace(methods=["prior"])  # Explore opens first, and need not work hard
MAP = "plan-map"
CANVAS = f"Bokeh.index.find_one({MODEL}('{MAP}')).rangelab"


def open_plan(visit, scene):
    app = visit(scene)
    app.tab("Plan")
    shows(app, scene)
    return app


def shows(app, scene):
    app.wait(f"{MODEL}('plan-figures')?.data.bound?.[1] == '{metres(FloorMap(scene).summary.p90)}'")


def draw(app, tool, stroke, start, end):
    app.button(tool)
    app.wait(f"{CANVAS}.own('input').data.stroke[0] == '{stroke}'")
    app.drag(start, end, MAP)


def png(size):
    file = io.BytesIO()
    Image.new("1", size, 1).save(file, "PNG")
    return file.getvalue()


def test_the_whole_job(visit):
    bunched = [{"x": x, "y": y, "z": 3} for x in (2, 4) for y in (2, 4)]
    app = open_plan(visit, HALL.replace(anchors=bunched, walls=[], goal=None))
    draw(app, "Outline", "box", (-1, -1), (30, 20))
    draw(app, "+ Wall", "line", (15, 6), (15, 18))
    app.page.get_by_label("Accuracy goal").fill("0.15")
    app.page.keyboard.press("Enter")
    drawn = app.until(lambda scene: scene.walls and scene.goal == 0.15)
    assert np.ptp(drawn.area, axis=0) == pytest.approx([31, 21], abs=0.2)
    assert drawn.walls[0] == pytest.approx((15, 6, 15, 18), abs=0.2)

    app.button("Optimise")
    best = app.until(lambda scene: scene.anchors != drawn.anchors)
    p90 = FloorMap(best).summary.p90
    assert p90 < 0.15 < FloorMap(drawn).summary.p90
    shows(app, best)
    app.button("Check by simulation")
    expect(app.page.get_by_role("button", name="Check by simulation")).to_be_hidden()
    expect(app.page.get_by_role("button", name="Check by simulation")).to_be_visible()

    listed = pd.read_csv(io.BytesIO(app.download("Mounting list")))
    assert listed[["x", "y"]].to_numpy() == pytest.approx(best.layout.anchors)
    report = app.download("Report").decode()
    assert metres(p90) in report and "Simulated RMSE" in report
    printed = app.page.context.new_page()
    printed.set_content(report)
    assert len(re.findall(rb"/Type /Page\b", printed.pdf())) == 1

    app.button("Undo")
    app.until(lambda scene: scene == drawn)
    expect(app.page.get_by_text("Simulated RMSE")).to_be_hidden()


def test_the_map_follows_a_drag_and_a_click_opens_explore(visit):
    app = open_plan(visit, HALL)
    before = app.data("plan-figures", "bound")
    app.drag((1, 23), (20, 12), MAP, release=False)
    app.wait(f"{MODEL}('plan-figures').data.bound[1] != '{before[1]}'")
    app.page.mouse.up()
    shows(app, app.until(lambda scene: scene != HALL))

    app.click(31, 15, MAP)
    target = app.until(lambda scene: scene.target != HALL.target).target
    assert (target.x, target.y) == pytest.approx((31, 15), abs=0.2)
    expect(app.page.get_by_text("Scoreboard")).to_be_visible()


def test_survey_tolerances_are_typed_in_metres(visit):
    app = open_plan(visit, HALL)
    app.button("Anchors and walls")
    for label, typed in [("Survey tolerance (m)", "0,1"), ("±, row 2", "0.05")]:
        field = app.page.get_by_role("textbox", name=label)
        field.fill(typed)
        field.press("Enter")
    shows(app, app.until(lambda scene: (scene.u, scene.anchors[1].u) == (0.01, 0.0025)))
    expect(field).to_have_value("0.05")


def test_a_stopped_search_keeps_its_best_so_far(visit):
    app = open_plan(visit, HALL.replace(goal=0.02))
    app.button("How many anchors?")
    expect(app.page.get_by_text(re.compile(r"Placing \d\d anchors"))).to_be_visible()
    app.button("Stop")
    expect(app.page.get_by_text("Stopped.")).to_be_visible()
    shows(app, app.until(lambda scene: len(scene.anchors) >= 10))
    app.button("Undo")
    app.until(lambda scene: scene == HALL.replace(goal=0.02))


def test_a_plan_image_is_capped_scaled_and_kept_out_of_the_link(visit, tmp_path):
    def upload(content):
        file = tmp_path / f"{len(content)}.png"
        file.write_bytes(content)
        app.page.locator("input[accept='image/*']").set_input_files(file)

    app = open_plan(visit, HALL)
    for content, cause in [
        (b"text", "not a picture"),
        (png((11_000, 10_000)), "million pixels"),
        (bytes(31 * 10**6), "30 MB"),
    ]:
        upload(content)
        expect(app.page.get_by_text(cause)).to_be_visible()

    upload(png((4000, 2000)))
    expect(app.page.get_by_text("click two points")).to_be_visible()
    app.wait(f"{CANVAS}.own('box').data.y[1] < 24")  # the view fits the image, 40 m by 20 m
    app.await_paint()
    app.click(5, 5, MAP)
    expect(app.page.get_by_text("second point")).to_be_visible()
    app.click(25, 5, MAP)
    app.page.get_by_label("Distance").fill("50")
    app.page.keyboard.press("Enter")
    glyph = f"{MODEL}('plan-image').glyph"
    app.wait(f"{glyph}.dw.value > 41")
    box = app.page.evaluate(f"['x', 'y', 'dw', 'dh'].map(key => {glyph}[key].value)")
    assert box == pytest.approx([-12.5, -12.5, 100, 50], rel=0.02)
    assert app.link.scene == HALL
