"""Sliders, each with a field to type into. Material's take no decimal comma, and lose what is typed after an Enter."""

from collections.abc import Callable
from typing import Any

import param
from panel.custom import JSComponent

from explorer.web import web_asset


class Sliders(JSComponent):
    rows = param.List(
        doc="""Dicts with `key`, `label`, `help`, `value`, `low`, `high`, `step` and `power`: the value grows as this
        power of the distance along the track. Only the numbers may change."""
    )
    answered = param.Integer(doc="The number of the browser's last message. It keeps one in flight.")

    _esm = web_asset("sliders.js")
    _stylesheets = (web_asset("sliders.css"),)

    def __init__(self, on_edit: Callable[[str, str, bool], None], rows: list[dict[str, Any]]) -> None:
        """`on_edit(key, text, settled)` gets a value as it was typed. A slide is settled by its release."""
        super().__init__(rows=rows, sizing_mode="stretch_width", margin=(0, 14))
        self._on_edit, self._keys = on_edit, [row["key"] for row in rows]

    def _handle_msg(self, message: dict[str, Any]) -> None:
        if message["key"] in self._keys:
            self._on_edit(message["key"], str(message["text"]), bool(message["settled"]))
        self.answered = message["number"]
