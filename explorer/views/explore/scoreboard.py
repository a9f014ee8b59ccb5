"""Each method on this draw, and over many."""

import math
from collections.abc import Iterable
from typing import Any

from engine.estimators.registry import METHODS
from explorer.figures.style import INK, style_of
from explorer.live.feed import Columns
from explorer.views.explore.frame import Frame
from explorer.views.explore.study import Point

_COLUMNS = {
    "method": ("Method", "† uses the prior on the target; ‡ knows the labels"),
    "error": ("This draw (m)", "Its distance from the truth on the ranges drawn here"),
    "rmse": ("RMSE (m)", "Over many draws of this scene"),
    "pinned": ("A’s RMSE", "In the pinned scene, and how this scene differs"),
    "ratio": ("÷\u00a0BCRB", "RMSE over the bound; 1 is the ideal"),
    "coverage": ("90% region holds", "How often its 90% region holds the truth; 90% is honest"),
    "time": ("Time (ms)", "CPU time of one fix"),
}
_MARKS = {
    "circle": "●", "diamond": "◆", "square": "■", "inverted_triangle": "▼", "triangle": "▲", "triangle_pin": "▲",
    "hex": "⬢", "plus": "✚", "circle_cross": "⊕", "circle_dot": "◉",
}  # fmt: skip
_SIGNS = {"uses the prior": " †", "knows the labels": " ‡", "": ""}
_KEYS = (*_COLUMNS, "mark", "colour", "note", "stale")


def columns(pinned: bool, projector: bool) -> list[dict[str, str]]:
    hidden = {"pinned": not pinned, "time": pinned or projector, "ratio": projector}
    return [
        {"key": key, "label": label, "help": about, "align": "left" if key == "method" else ""}
        for key, (label, about) in _COLUMNS.items()
        if not hidden.get(key)
    ]


def signs(methods: Iterable[str]) -> list[str]:
    """What the signs beside these methods mean."""
    advantages = {METHODS[name].advantage for name in methods}
    return [f"{sign.strip()} {meaning}" for meaning, sign in _SIGNS.items() if sign and meaning in advantages]


def rows(frame: Frame, own: Point | None, pinned: Point | None, stale: bool) -> Columns:
    table = [_method_row(frame, name, own, pinned) | {"stale": stale} for name in frame.request.scene.methods]
    bound = {"method": "√BCRB", "mark": "╌", "colour": INK, "rmse": _figure(frame.bound)}
    table.append(bound | {"pinned": _against(pinned.bound, frame.bound) if pinned else ""})
    return {key: [row.get(key, "") for row in table] for key in _KEYS}


def _method_row(frame: Frame, name: str, own: Point | None, pinned: Point | None) -> dict[str, Any]:
    method, style, estimate = METHODS[name], style_of(name), frame.estimates.get(name)
    row = {
        "method": method.label + _SIGNS[method.advantage],
        "mark": _MARKS.get(style.marker, "▣"),
        "colour": style.colour,
    }
    notes = [estimate.message] if estimate else []
    if estimate is None:
        row["error"] = "…"
    elif estimate.solved:
        row["error"] = _figure(frame.errors[name]) if frame.request.show_truth else "?"
        notes += ["Two places fit; both are drawn."] if estimate.status == "ambiguous" and not estimate.message else []
    if own and name in own.results:
        summary = own.results[name][1]
        row["rmse"], row["ratio"] = _figure(summary["rmse"]), _figure(summary["rmse"] / own.bound)
        row["coverage"] = "–" if math.isnan(summary["coverage"]) else f"{summary['coverage']:.0%}"
        row["time"] = f"{summary['ms_per_fix']:.2f}"
        notes += [f"Failed in {summary['failures']} of {summary['trials']} trials."] if summary["failures"] else []
        if pinned and name in pinned.results:
            row["pinned"] = _against(pinned.results[name][1]["rmse"], summary["rmse"])
    return row | {"note": " ".join(filter(None, notes))}


def _against(before: float, now: float) -> str:
    return f"{_figure(before)} (B {now / before - 1:+.0%})" if before > 0 and math.isfinite(now) else _figure(before)


def _figure(value: float) -> str:
    if not math.isfinite(value):
        return "–"
    return f"{value:,.0f}" if value >= 99.95 else f"{value:#.3g}"
