import io
import re

import pandas as pd
from playwright.sync_api import expect

from engine import Scenario, locate, simulate
from engine.noise import estimator_rng
from tests.browser.driver import MODEL

SCENE = Scenario.load("rspb-paper").replace(replicates=100)


def caption(app, label):
    return app.page.get_by_text(re.compile(f"^{label}:\\s([\\d,.]+ m²|no region)$"))


def area(scene):
    region = locate(simulate(scene)[0], scene.assumptions, "mm", rng=estimator_rng(scene.seed)).region
    return f"{float(f'{region.area(0.9):.3g}'):,.0f} m²"


def test_contours_follow_the_scene_on_shared_axes(visit):
    app = visit(SCENE)
    app.tab("Bootstraps")
    expect(caption(app, "RSPB")).to_contain_text(area(SCENE))
    expect(caption(app, "Improved IFB")).to_contain_text(area(SCENE.replace(bootstrap="ifb-improved")))
    assert len(app.data("ifb-improved-contours", "xs")) >= 9
    assert app.page.evaluate(f"{MODEL}('rspb-panel').x_range === {MODEL}('frb-panel').x_range")

    app.button("New noise")
    scene = app.until(lambda scene: scene.seed != SCENE.seed)
    expect(caption(app, "Classical")).to_contain_text(area(scene.replace(bootstrap="classical")))

    app.page.get_by_role("radio", name="τ").click()
    expect(app.page.get_by_text("τ has no fast and robust bootstrap")).to_be_visible()
    app.page.get_by_role("checkbox", name="Classical").click()
    expect(caption(app, "Classical")).to_be_hidden()
    assert b"<svg" in app.download("Export", "Contours", "SVG")


def test_the_study_refines_and_downloads(visit):
    app = visit(SCENE)
    app.tab("Bootstraps")
    status = app.page.get_by_text("trials a point")
    expect(status).not_to_have_text(status.inner_text())
    table = pd.read_csv(io.BytesIO(app.download("Export", "Coverage study", "CSV")))
    assert {"RSPB", "Improved IFB"} <= set(table["series"])
    assert table["x"].max() == 0.45
