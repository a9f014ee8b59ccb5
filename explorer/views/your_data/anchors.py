"""The table of anchors: a switch for each, and what the log says about it."""

from typing import Any

from explorer.views.your_data.work import Result

COLUMNS = [
    {"key": "on", "label": "On", "edit": "check", "align": "left"},
    {"key": "name", "label": "Anchor", "align": "left"},
]


def rows(result: Result, off: set[str]) -> list[dict[str, Any]]:
    return [{"on": n not in off, "name": n} for n in result.log.anchor_names]
