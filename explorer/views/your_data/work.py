"""The tab's slow steps. They run off the event loop, and touch no widget."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field

import numpy as np

from engine import InputError, Scenario
from engine.arrays import Floats
from engine.logs import LOG_METHODS, MeasuredLog, Score, Solution, Survey, locate_log, read_log, read_truth, score
from engine.logs.reading.options import ReadOptions
from engine.logs.reading.positions import read_anchors
from engine.logs.reading.preview import ColumnPreview, guess_kind, preview
from engine.logs.reading.sources import Source
from engine.logs.scoring import errors_of
from explorer.live.work import Report


@dataclass(frozen=True)
class File:
    source: Source
    kind: str  # ranges, anchors or truth


@dataclass
class Reading:
    log: MeasuredLog | None = None
    truth: Survey | None = None
    problem: str = ""  # why there is no log, or no truth
    previews: dict[str, list[ColumnPreview]] = field(default_factory=dict)  # of the first file of each kind


@dataclass(frozen=True)
class Result:
    log: MeasuredLog  # with the visitor's changes to the anchors
    solution: Solution
    truth: Survey | None
    score: Score | None


def sort(sources: list[Source], report: Report) -> list[File]:
    files = []
    for source in sources:
        files.append(File(source, guess_kind(source)))
        report()
    return files


def read(files: list[File], options: ReadOptions, report: Report) -> Reading:
    """Whatever can be read is, so that a fault can be mended from the preview."""
    first = {file.kind: file.source for file in reversed(files)}
    reading = Reading()
    listed: list[str] = []
    for kind in ("anchors", "ranges", "truth"):
        try:
            if kind in first:
                reading.previews[kind] = preview(first[kind], kind, options, listed)
                listed = list(read_anchors(first[kind], options)[0].index) if kind == "anchors" else listed
        except InputError:
            continue  # reading it in full, below, says why
    report()
    try:
        if "ranges" not in first:
            raise InputError("Add a file of ranges.")
        if len(extra := [file.kind for file in files if file.kind != "ranges"]) > len(set(extra)):
            raise InputError("Only one file can hold the anchors, and one the truth. Change or remove the other.")
        ranges = [file.source for file in files if file.kind == "ranges"]
        reading.log = read_log(ranges, first.get("anchors"), **asdict(options))
        reading.truth = read_truth(first["truth"], reading.log) if "truth" in first else None
    except InputError as error:
        reading.problem = str(error)
    return reading


def edited(log: MeasuredLog, off: set[str], moved: Mapping[str, tuple[float, float]]) -> MeasuredLog:
    for name in off:
        log = log.without_anchor(name)
    for name, position in moved.items():
        log = log.with_anchor_at(name, position)
    return log


def solve(log: MeasuredLog, truth: Survey | None, method: str, height: float | None, report: Report) -> Result:
    solution = locate_log(log, method, height, report)
    return Result(log, solution, truth, score(solution, truth, lambda _: report()) if truth else None)


def compare(result: Result, report: Report) -> dict[str, Floats]:
    """Each method's errors, reported as they come. All take the tag's height that was given or learned."""
    assert result.truth and result.score
    errors = {result.solution.method: result.score.errors}
    for method in LOG_METHODS:
        if method not in errors:
            report(dict(errors))
            solution = locate_log(result.log, method, result.solution.height, lambda _: report())
            errors[method] = errors_of(solution, result.truth)
    return errors


def telling_fix(solution: Solution) -> int:
    """The one to show first: the earliest that is sure despite a blocked link, or else that has a position."""
    fixes = solution.links.fix_index
    blocked = fixes[(solution.link_nlos > 0.9) & (solution.statuses[fixes] == "ok")]
    return int(blocked[0] if len(blocked) else np.isfinite(solution.positions[:, 0]).argmax())


def as_scenario(result: Result, off: set[str], fix: int, name: str) -> Scenario:
    """The anchors and the learned channel, with the target at the chosen fix."""
    log, solution = result.log, result.solution
    if solution.site is None:
        raise InputError("Least squares learns nothing about the site. Choose another method first.")
    heights = np.zeros(len(log.anchors)) if log.heights is None else log.heights
    anchors = [
        {"name": name[:200], "x": round(x, 3), "y": round(y, 3), "z": z}
        for name, (x, y), z in zip(log.anchor_names, log.anchors.tolist(), heights.tolist(), strict=True)
        if name not in off
    ]
    x, y = np.where(np.isnan(solution.positions[fix]), log.anchors.mean(axis=0), solution.positions[fix]).round(3)
    spread = np.ptp(log.anchors, axis=0).max() / 10  # wide enough that the ranges, not the prior, decide
    target = {"x": x, "y": y, "z": round(solution.height, 3), "variance": float(f"{max(spread, 0.1) ** 2:.2g}")}
    settings = {"name": name[:200], "anchors": anchors, "target": target, "methods": ["bayes", "vbl", "em", "mm", "ls"]}
    return Scenario.of({**settings, **solution.scenario_settings()})
