import io
import json

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from engine import Scenario, locate, simulate
from tests.browser.driver import MODEL


def shows(app, scene):
    """Wait until the page draws the estimate that Python gives for this scene."""
    ranges, _ = simulate(scene)
    x, _ = locate(ranges, scene.assumptions, scene.methods[0]).position
    app.wait(f"Math.abs({MODEL}('estimates').data.x[0] - {x}) < 1e-6")


def test_the_estimates_follow_a_drag_before_its_release(visit):
    app = visit()
    first = app.link.scene
    shows(app, first)
    assert app.data("estimates", "method") == list(first.methods)
    for title in ("Map (m)", "Close-up (m)", "Many draws", "√BCRB"):
        expect(app.page.get_by_text(title, exact=True)).to_be_in_viewport(ratio=1)

    before = app.data("estimates", "x")
    app.drag((0, 180), (60, 40), release=False)
    app.wait(f"{MODEL}('estimates').data.x[0] != {before[0]}")
    assert app.link.scene == first
    expect(app.page.get_by_text("RSPB, … m²")).to_be_visible()
    app.page.mouse.up()
    expect(app.page.get_by_text("RSPB, … m²")).to_have_count(0)
    moved = app.until(lambda scene: scene != first)
    np.testing.assert_allclose(moved.layout.anchors[3], [60, 40], atol=2)
    shows(app, moved)

    app.button("Undo")
    app.until(lambda scene: scene == first)
    app.wait(f"{MODEL}('anchors').data.y[3] == 180")
    app.drag((0, 0), (-60, 20))
    app.until(lambda scene: abs(scene.target.x + 60) < 2)
    app.button("New noise")
    shows(app, app.until(lambda scene: scene.seed == 1))
    app.button("Reset")
    app.until(lambda scene: scene == first)


def test_anchors_and_walls_are_added_typed_moved_and_removed(visit):
    app = visit()
    page = app.page
    app.tool("+ Anchor")
    app.click(200, 0)
    app.until(lambda scene: len(scene.anchors) == 6)
    app.tool("+ Wall")
    app.drag((-80, 60), (-30, -60))
    assert app.until(lambda scene: scene.walls).nlos_per == "link"
    app.tool("Move")
    app.drag((-55, 0), (45, 0))
    np.testing.assert_allclose(app.until(lambda scene: scene.walls[0][0] > 0).walls, [[20, 60, 70, -60]], atol=3)
    app.tool("Erase")
    app.click(-120, -100)
    app.until(lambda scene: scene.anchors[0].name == "A2")

    app.button("Anchors and walls")
    cell = page.get_by_label("x, row 1").first
    cell.fill("77,5")
    cell.press("Enter")
    app.wait(f"{MODEL}('anchors').data.x[0] == 77.5")
    cell.fill("east")
    cell.press("Enter")
    expect(page.get_by_role("status")).to_contain_text("anchors.0.x")
    expect(cell).to_have_value("77.5")
    page.get_by_label("Remove, row 1").first.click()
    app.until(lambda scene: scene.anchors[0].name == "A3")


def test_the_keyboard_alone_moves_anchors_and_sliders(visit):
    app = visit()
    page = app.page
    page.get_by_role("application", name="Map").focus()
    for key in ("Space", "Shift+ArrowRight"):
        page.keyboard.press(key)
    app.until(lambda scene: scene.anchors[0].x > -100)
    page.keyboard.press("Delete")
    app.until(lambda scene: len(scene.anchors) == 4)
    page.keyboard.press("Control+z")
    app.until(lambda scene: len(scene.anchors) == 5)
    slider = page.get_by_role("slider", name="NLOS ratio").bounding_box()
    x, y = slider["x"] + slider["width"] / 2, slider["y"] + slider["height"] / 2
    page.mouse.move(x, y)
    page.mouse.down()
    for step in (40, 0):  # away and back: the release changes nothing
        page.mouse.move(x + step, y)
        page.wait_for_timeout(300)
    page.mouse.up()
    app.tab("Lessons")
    app.await_link(lambda link: link.tab == "lessons")
    app.tab("Explore")
    for label, key in [
        ("Anchor uncertainty", "Home"),
        ("NLOS ratio", "End"),
        ("Ranges per", "End"),
        ("Particles", "End"),
    ]:
        page.get_by_role("slider", name=label).press(key)
    shows(app, app.until(lambda s: (s.u, s.nlos_ratio, s.k, s.particles) == (0, 0.95, 200, 1000)))


def test_a_sliders_field_takes_one_value_after_another_and_shows_the_scenes(visit):
    app = visit(Scenario.load("vbl-paper").replace(name="Typing", methods=["prior"]))
    field = app.page.get_by_role("textbox", name="NLOS ratio")

    def enter(typed):
        field.fill(typed)
        field.press("Enter")

    for typed, ratio in [("0,3", 0.3), ("0.125", 0.125)]:
        enter(typed)
        app.until(lambda scene, ratio=ratio: scene.nlos_ratio == ratio)
    for typed, cause in [("many", "type a number"), ("2", "0.99")]:
        enter(typed)
        expect(app.page.get_by_role("status")).to_contain_text(cause)
        expect(field).to_have_value("0.125")

    thumb = app.page.get_by_role("slider", name="NLOS ratio").bounding_box()
    app.page.mouse.move(thumb["x"] + 7, thumb["y"] + 7)
    app.page.mouse.down()
    app.page.mouse.move(600, thumb["y"], steps=10)
    app.page.mouse.up()
    app.until(lambda scene: scene.nlos_ratio == 0.95)
    app.button("Undo")
    expect(field).to_have_value("0.125")


def test_a_small_projector_shows_all_four_panels_and_a_lesson_ends_with_its_scene(visit):
    app = visit(context={"viewport": {"width": 1024, "height": 768}})
    for title in ("Map (m)", "Close-up (m)", "Many draws", "√BCRB"):
        expect(app.page.get_by_text(title, exact=True)).to_be_in_viewport(ratio=1)
    app.tab("Lessons")
    app.button("Start the first lesson")
    app.button("Reveal")
    expect(app.page.get_by_text("Independent noise")).to_be_in_viewport(ratio=1)
    app.button("Next lesson")
    app.await_link(lambda link: link.lesson == "2-geometry")
    for lesson in ("1-circles", ""):
        app.button("Undo")
        app.await_link(lambda link, lesson=lesson: link.lesson == lesson)


def test_a_finger_drags_an_anchor_on_a_tablet(visit):
    app = visit(context={"viewport": {"width": 820, "height": 1180}, "has_touch": True})
    touch = app.page.context.new_cdp_session(app.page)
    before = app.data("estimates", "x")[0]
    for kind, place in [("touchStart", (0, 180)), ("touchMove", (20, 120)), ("touchMove", (50, 60))]:
        x, y = app.pixel(*place)
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]})
    app.wait(f"{MODEL}('estimates').data.x[0] != {before}")
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    np.testing.assert_allclose(app.until(lambda scene: scene.anchors[3].x).layout.anchors[3], [50, 60], atol=2)


def test_files_open_and_save_and_a_method_that_cannot_answer_says_why(visit):
    app = visit()
    app.open("line.json", json.dumps({"anchors": [{"x": x, "y": 30} for x in (-90, 0, 80)], "k": 1, "u": 0}))
    scene = app.until(lambda scene: scene.k == 1)
    sentence = locate(simulate(scene)[0], scene.assumptions, "mm").message
    expect(app.page.get_by_role("cell", name=sentence)).to_be_visible()
    assert Scenario.parse(app.download("Scene", "Save this scene")) == scene
    for content, cause in [
        ('{"anchors": [{"x": 0, "y": 0}], "kk": 1}', "kk: unknown key"),
        ("x" * 2_100_000, "too large"),
    ]:
        app.open("bad.json", content)
        expect(app.page.get_by_role("status")).to_contain_text(cause)
    assert app.link.scene == scene


def test_a_measured_site_opens_and_answers_a_drag(visit, measured):
    anchors = pd.read_csv(measured / "intel-wifi" / "anchors.csv").rename(columns={"anchor": "name"}).to_dict("records")
    channel = {"u": 0.04, "los_std": 0.7, "nlos_mean": 8, "nlos_std": 5, "k": 1}
    app = visit()
    app.open(
        "site.json", json.dumps({"anchors": anchors, "target": {"x": -15, "y": 15, "z": 1.4, "variance": 9}, **channel})
    )
    scene = app.until(lambda scene: len(scene.anchors) == 10)
    shows(app, scene)
    app.drag(scene.layout.anchors[1], (-30, 5))
    shows(app, app.until(lambda moved: moved != scene))


def test_a_pinned_scene_is_compared_and_every_figure_downloads(visit):
    app = visit(Scenario.load("vbl-paper").replace(name="Two methods", methods=["vbl", "mm"]))
    app.button("Pin")
    app.page.get_by_role("slider", name="Anchor uncertainty").press("End")
    expect(app.page.get_by_role("cell", name="(B +").first).to_be_visible()
    expect(app.page.get_by_text("Over 1,000 draws.")).to_be_visible()
    chart = "Bokeh.index.find_one([...Bokeh.documents[0].all_models].find((each) => each.name == 'curve'))"
    top, highest = app.page.evaluate(
        f"[{chart}.parent.model.y_range.end, Math.max(...{chart}.model.data_source.data.ys.flat())]"
    )
    assert highest < top < 1.2 * highest
    assert app.download("Export", "Map", "SVG").count(b"<svg") == 1
    assert app.download("Export", "Close-up", "PDF").startswith(b"%PDF")
    assert app.download("Export", "Curves", "PNG").startswith(b"\x89PNG")
    numbers = pd.read_csv(io.BytesIO(app.download("Export", "Close-up", "CSV")))
    assert pytest.approx(app.data("estimates", "x")[0]) in numbers["x"].tolist()
    assert "A: VBL" in app.download("Export", "Curves", "CSV").decode()
