"""A small table that can be typed into."""

from collections.abc import Callable
from typing import Any

import param
from panel.custom import JSComponent

from explorer.web import web_asset


class Table(JSComponent):
    """For up to a thousand rows or so. Cells are shown as they are, so format numbers first."""

    columns = param.List(
        doc="""Dicts with `key` and `label`, and optionally `help`, `align` ("left"; else right) and `edit` ("text",
        "check", or "button", whose cell is its caption)."""
    )
    rows = param.List(doc="Dicts by column key. `mark` and `colour` put a sign before a row, `note` a line below it.")
    source = param.String(doc="Instead of `rows`: the name of a Feed's source, for a table that follows a drag.")

    _esm = web_asset("table.js")
    _stylesheets = (web_asset("table.css"),)

    def __init__(self, on_edit: Callable[[int, str, Any], None] | None = None, **parameters: Any) -> None:
        """`on_edit(row, key, value)` gets the text typed, whether the box is ticked, or None for a button."""
        super().__init__(**{"sizing_mode": "stretch_width", "margin": 0, **parameters})
        self._on_edit = on_edit

    def _handle_msg(self, message: dict[str, Any]) -> None:
        if self._on_edit and 0 <= message["row"] < len(self.rows):
            self._on_edit(message["row"], message["key"], message.get("value"))
        self._send_msg(None)  # a refused value gives way to the real one
