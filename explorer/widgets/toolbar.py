"""The header's buttons, as one component: a page is built a component at a time."""

from collections.abc import Callable
from typing import Any

import param
from panel.custom import JSComponent

from explorer.web import web_asset


class Toolbar(JSComponent):
    buttons = param.List(doc="Each one's label, Material icon and help.")
    inactive = param.List(doc="The labels of those that are disabled.")

    _esm = web_asset("toolbar.js")
    _stylesheets = (web_asset("toolbar.css"),)

    def __init__(self, buttons: list[tuple[str, str, str, Callable[[], None]]]) -> None:
        """Each button's label, icon, help and action."""
        super().__init__(buttons=[each[:3] for each in buttons], margin=0, align="center")
        self._actions = {label: action for label, _, _, action in buttons}

    def _handle_msg(self, label: Any) -> None:
        if label in self._actions:
            self._actions[label]()
