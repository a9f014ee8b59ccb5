"""The plan's report: one HTML page that needs nothing else."""

import base64
import datetime
from importlib.metadata import version

import jinja2

from engine.planning import Check, FloorMap
from explorer.figures import plan_tables
from explorer.figures.backdrop import Backdrop
from explorer.figures.plan_map import TITLES, plan_figure
from explorer.figures.saving import figure_bytes
from explorer.web import web_asset

LISTED_ANCHORS = 36  # what fits on the page


def plan_report(plan: FloorMap, check: Check | None = None, backdrop: Backdrop | None = None) -> str:
    scene, maps = plan.scene, dict[str, str]()
    for layer in ("bound", "worst_failure", "simulated" if check else "clear_links"):
        drawing = figure_bytes(plan_figure(layer, plan, check, None if maps else backdrop), "svg")
        maps[TITLES[layer]] = base64.b64encode(drawing).decode()
    figures = plan_tables.figure_columns(plan, check)
    return jinja2.Template(web_asset("plan_report.html"), autoescape=True).render(
        scene=scene,
        area=plan.floor.area,
        date=datetime.date.today(),
        version=version("rangelab"),
        maps=maps,
        headings=[plan_tables.COLUMNS.get(key, "") for key in figures],
        figures=list(zip(*figures.values(), strict=True)),
        notes=[plan_tables.BOUND_NOTE, plan_tables.describe_check(check) if check else "Not checked by simulation."],
        assumptions=plan_tables.assumptions(scene),
        anchors=scene.anchors[:LISTED_ANCHORS],
    )
