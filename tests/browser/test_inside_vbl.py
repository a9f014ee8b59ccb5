import io

import pandas as pd
import pytest
from playwright.sync_api import expect

from engine import Scenario
from tests.browser.driver import MODEL


@pytest.fixture
def app(visit):
    app = visit()
    app.tab("Inside VBL")
    says(app, "Iteration 30 of 30")
    app.wait(f"{MODEL}('vbl-estimate').data.x.length")
    return app


def says(app, text):
    expect(app.page.get_by_text(text)).to_be_visible()


def test_step_scrub_and_play(app):
    app.button("Start")
    says(app, "every particle weighs the same")
    app.wait(f"{MODEL}('vbl-particles').data.weight.every(weight => Math.abs(weight - 0.05) < 1e-9)")
    app.button("Step")
    says(app, "Iteration 1 of 30")
    app.wait(f"Math.max(...{MODEL}('vbl-particles').data.weight) > 0.1")

    app.page.get_by_role("slider", name="Player").press("End")
    says(app, "Iteration 30 of 30")
    app.page.get_by_role("button", name="Back", exact=True).click()
    says(app, "Iteration 29 of 30")
    app.button("Step")
    says(app, "Iteration 30 of 30")
    app.button("Play")
    app.wait(f"{MODEL}('vbl-size_now').data.x[0] > 1 && {MODEL}('vbl-size_now').data.x[0] < 29")


def test_it_follows_a_drag_and_saves_its_figures(app):
    [before] = app.data("vbl-estimate", "x")
    app.drag((130, 110), (60, 20), "vbl-map", release=False)
    app.wait(f"{MODEL}('vbl-estimate').data.x[0] != {before}")
    app.page.mouse.up()
    app.until(lambda scene: scene.anchors[2].x < 100)

    assert b"Blocked component" in app.download("Export", "The errors’ mixture", "SVG")
    assert b"Refined anchor" in app.download("Export", "The anchors’ particles", "SVG")
    elbo = pd.read_csv(io.BytesIO(app.download("Export", "Evidence lower bound", "Its numbers")))
    assert elbo.x.tolist() == list(range(1, 31))
    assert elbo.y.diff().min() > -1e-8


def test_every_redraw_arrives_without_a_further_click(visit):
    """Its large packet follows two small ones at once, so Panel has to queue it."""
    app = visit(Scenario.load("vbl-paper").replace(particles=200, methods=["vbl"]))
    app.tab("Inside VBL")
    app.wait(f"{MODEL}('vbl-estimate')?.data.x.length")
    for _ in range(4):
        [before] = app.data("vbl-estimate", "x")
        app.button("New noise")
        app.wait(f"{MODEL}('vbl-estimate').data.x[0] != {before}")
