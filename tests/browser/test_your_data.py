import io

import pandas as pd
import pytest
from playwright.sync_api import expect

from explorer.views.your_data.inputs import MAX_BYTES
from tests.browser.driver import MODEL

ROOM = "anchor,x,y\nA1,0,0\nA2,6,0\nA3,0,8\nA4,6,8\n"
MARKUP = "<img src=//example.invalid/x onerror=window.ran=1>"


@pytest.fixture
def app(visit):
    app = visit()
    app.tab("Your data")
    expect(shown(app, "A simulated sample")).to_contain_text("Located 160 fixes")
    return app


def shown(app, words):
    return app.page.get_by_text(words).locator("visible=true").first


def upload(app, files):
    payload = [{"name": name, "mimeType": "text/csv", "buffer": text.encode()} for name, text in files.items()]
    app.page.locator("input[type=file][multiple]").set_input_files(payload)


def downloaded(app, label):
    return pd.read_csv(io.BytesIO(app.download(label)), dtype={"fix": str})


def test_the_sample_can_be_explored_edited_and_opened_as_a_scenario(app):
    fixes = downloaded(app, "Download the fixes")
    assert len(fixes) == 160 and fixes["error"].median() < 0.3
    shown(app, "Click a fix").scroll_into_view_if_needed()
    app.click(*fixes.loc[80, ["x", "y"]], figure="log-map")
    expect(shown(app, "81: ok")).to_contain_text("from the truth")
    assert b"<svg" in app.download("Export", "One fix", "SVG")

    shown(app, "Move it").click()
    app.wait(f"Math.abs({MODEL}('log-anchors').data.x[5] - 15) < 0.2")
    app.button("Restore the anchors")
    app.wait(f"{MODEL}('log-anchors').data.x[5] == 15.9")
    shown(app, "Click a fix").scroll_into_view_if_needed()
    app.drag((15.9, 17.5), (15, 17.5), figure="log-map")
    expect(app.page.get_by_role("button", name="Restore the anchors")).to_be_enabled()
    assert downloaded(app, "Download the fixes")["error"].median() < fixes["error"].median()

    app.page.get_by_label("On, row 1").uncheck()
    expect(shown(app, "switched off")).to_be_visible()
    assert "A1" not in set(downloaded(app, "Download the links")["anchor"])

    app.button("Open the site as a scenario")
    scene = app.until(lambda scene: scene.nlos_per == "link")
    assert [anchor.name for anchor in scene.anchors] == [f"A{i}" for i in range(2, 9)]
    assert scene.anchors[4].x == pytest.approx(15, abs=0.1)
    assert 0.03 < scene.los_std < 0.15


def test_files_are_previewed_and_corrected_step_by_step(app):
    upload(app, {"log.txt": "".join(f"7;A{i};5000\n" for i in range(1, 5))})
    expect(shown(app, "no header was recognised")).to_be_visible()
    for row, role in enumerate(["fix", "anchor", "range"], 1):
        app.page.get_by_label(f"Read as, row {row}").fill(role)
        app.page.keyboard.press("Enter")
    expect(shown(app, "does not say where the anchors are")).to_be_visible()
    upload(app, {"survey.csv": ROOM})
    expect(shown(app, "Are the ranges in millimetres")).to_be_visible()
    expect(app.page.get_by_role("button", name="Download the fixes")).to_be_disabled()
    app.page.get_by_label("Read as, row 3").fill("range (mm)")
    app.page.keyboard.press("Enter")
    expect(shown(app, "Located 1 fix")).to_be_visible()
    [fix] = downloaded(app, "Download the fixes").itertuples()
    assert (fix.fix, fix.x, fix.y) == ("7", pytest.approx(3, abs=0.1), pytest.approx(4, abs=0.1))


def test_markup_stays_text_and_uploads_stay_with_their_visitor(app, visit):
    ranges = f"fix,anchor,range,{MARKUP}\n" + "".join(f"$${MARKUP}$$,A{i},5,{MARKUP}\n" for i in range(1, 5))
    upload(app, {f"{MARKUP}.csv".replace("/", ""): ranges.replace("A1", MARKUP), "anchors.csv": ROOM})
    expect(shown(app, "There are ranges to")).to_contain_text(MARKUP)
    upload(app, {"anchors.csv": ROOM.replace("A1", MARKUP)})
    expect(shown(app, ": ok")).to_contain_text(MARKUP)
    app.wait(f"{MODEL}('log-anchors').data.name[0].startsWith('<img')")
    assert b"<img" not in app.download("Export", "Fixes", "SVG")
    assert app.page.locator("img[src*='example.invalid']").count() == 0
    assert app.page.evaluate("window.ran") is None

    other = visit()
    other.tab("Your data")
    expect(shown(other, "Located 160 fixes")).to_be_visible()
    assert other.page.get_by_text("onerror").count() == 0


def test_a_file_over_the_cap_is_refused_and_the_page_lives_on(app, tmp_path):
    large = tmp_path / "large.csv"
    large.write_bytes(b"0" * (MAX_BYTES + 1))
    app.page.locator("input[type=file][multiple]").set_input_files(large)
    expect(shown(app, "too large")).to_be_visible()
    assert len(downloaded(app, "Download the fixes")) == 160
