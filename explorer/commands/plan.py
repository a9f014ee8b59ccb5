"""`rangelab plan`."""

import json
import math
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from explorer.arguments import OutOption, SceneArgument, SetOption, check_outputs, load_scene
from explorer.progress import note, progress_bar
from explorer.writing import to_csv, write

if TYPE_CHECKING:
    from engine.planning import Check, FloorMap, Progress, Summary

Report = TypeVar("Report", "Check", "Progress")


def _flag(name: str, about: str) -> Any:
    return typer.Option(name, help=about)


def _file(about: str) -> Any:
    return typer.Option(metavar="FILE", help=about, dir_okay=False)


def plan(
    scene: SceneArgument,
    optimize: Annotated[bool, _flag("--optimize", "Move unlocked anchors to minimise the 90th percentile.")] = False,
    along_walls: Annotated[bool, _flag("--along-walls", "Optimise, keeping to the outline and the walls.")] = False,
    fewest: Annotated[bool, _flag("--fewest", "Optimise, with as few anchors as meet the scene's goal.")] = False,
    check: Annotated[bool, _flag("--check", "Also simulate what bayes really reaches.")] = False,
    as_json: Annotated[bool, _flag("--json", "Write JSON instead of a table.")] = False,
    report: Annotated[Path | None, _file("Write a one-page HTML report.")] = None,
    mounting: Annotated[Path | None, _file("Write the mounting list as CSV.")] = None,
    save: Annotated[Path | None, _file("Write the scenario, as optimised.")] = None,
    settings: SetOption = None,
    out: OutOption = None,
) -> None:
    """Map the bound on the error over a floor, and find where the anchors should go."""
    from engine import InputError, planning
    from explorer.figures import plan_tables

    if report and report.suffix.lower() in (".pdf", ".png", ".svg"):
        raise InputError(f"--report writes HTML: name it {report.with_suffix('.html')}, and print it from a browser.")
    site = load_scene(scene, settings)
    check_outputs(out, report, mounting, inputs=[Path(scene), save])
    check_outputs(save)  # which may replace the scene
    if site.area is None:
        note("The scene has no area, so the floor is the box around its anchors.")
    if optimize or along_walls or fewest:
        search = planning.fewest_anchors if fewest else planning.optimise
        before, site = site, _finish("Optimising", search(site, along_walls)).scene
        note(plan_tables.describe_result(before, site, fewest))
    mapped = planning.FloorMap(site)
    checked = _finish("Simulating", planning.check_by_simulation(site)) if check else None

    write((_json if as_json else _table)(mapped, checked) + "\n", out)
    if save:
        write(site.to_json() + "\n", save)
    if mounting:
        write(to_csv(plan_tables.mounting_list(site)), mounting)
    if report:
        from explorer.figures.plan_report import plan_report

        write(plan_report(mapped, checked), report)


def _finish(title: str, reports: Iterator[Report]) -> Report:
    report = next(reports)  # bad input is refused before a bar appears
    with progress_bar(title) as show:
        for report in reports:
            show(round(100 * report.done), 100)
    return report


def _json(mapped: "FloorMap", check: "Check | None") -> str:
    from explorer.figures.plan_tables import summaries

    def strict(summary: "Summary") -> dict[str, Any]:
        return {key: None if value == math.inf else value for key, value in asdict(summary).items()}

    figures = {key: strict(summary) for key, summary in summaries(mapped, check).items()}
    if check:
        figures["simulated"]["fixes"] = strict(check.fixes)
    anchors = [anchor.model_dump() for anchor in mapped.scene.anchors]
    result = figures.pop("bound") | {"goal": mapped.scene.goal, **figures, "anchors": anchors}
    return json.dumps(result, indent=2, allow_nan=False)


def _table(mapped: "FloorMap", check: "Check | None") -> str:
    from explorer.figures.plan_tables import BOUND_NOTE, COLUMNS, describe_check, figure_columns

    figures = [[COLUMNS.get(key, ""), *cells] for key, cells in figure_columns(mapped, check).items()]
    anchors = mapped.scene.anchors
    names = ["Anchor", *(anchor.name if anchor.name.isprintable() else repr(anchor.name) for anchor in anchors)]
    places = [[f"{axis} (m)", *(f"{getattr(anchor, axis):.2f}" for anchor in anchors)] for axis in "xyz"]
    notes = [BOUND_NOTE, *([describe_check(check)] if check else [])]
    return "\n\n".join([_aligned(*figures), "\n".join(notes), _aligned(names, *places)])


def _aligned(captions: list[str], *columns: list[str]) -> str:
    left = [caption.ljust(max(map(len, captions))) for caption in captions]
    right = [[cell.rjust(max(map(len, column))) for cell in column] for column in columns]
    return "\n".join("   ".join(row) for row in zip(left, *right, strict=True))
