"""What every tab is."""

from collections.abc import Sequence
from typing import Any

import panel as pn

from explorer.live.visitor import Visitor
from explorer.web import web_asset
from explorer.widgets.text import text

SMALL_LABELS = ".MuiTypography-root, .MuiFormLabel-root { font-size: 0.85rem !important; }"


class View(pn.viewable.Viewer):
    """Built when its tab is first opened. `__panel__` gives its main area."""

    sidebar: pn.viewable.Viewable | None = None  # None: the scene's own controls
    shows_scene = True  # if not, Undo, Reset and New noise are off, as nobody would see what they did

    def __init__(self, visitor: Visitor) -> None:
        super().__init__()
        self.visitor, self.store = visitor, visitor.store

    def refresh(self) -> None:
        """Called when the tab is shown and, while it is, whenever the scene or the way to show it changes."""

    def hide(self) -> None:
        """Called when another tab is shown: stop the work that nobody is looking at."""

    def figures(self) -> dict[str, Any]:
        """For the Export menu, by title: functions that give a Bokeh figure, or a list of them, outside the page."""
        return {}


def card(title: str, *content: Any, tools: Sequence[Any] = (), **parameters: Any) -> pn.Column:
    """A titled box, with its tools on the title's line."""
    heading = text(title, "heading", sizing_mode=None, align="center")
    top = row(heading, *tools) if tools else text(title, "heading", margin=(7, 10, 5, 10))
    return pn.Column(top, *content, **_styled("card", parameters))


def row(*content: Any, **parameters: Any) -> pn.Row:
    """Controls side by side, wrapping when they do not fit."""
    return pn.Row(*content, **_styled("row", {"sizing_mode": "stretch_width", **parameters}))


def grid(*cards: Any, columns: str = "1fr 1fr", rows: str = "1fr", tight: bool = False) -> pn.Column:
    """Cards that fill the window, on CSS grid tracks. On a narrow screen they stack; if `tight`, only below 900 px."""
    look = {"styles": {"--columns": columns, "--rows": rows}, "css_classes": ["grid", "tight" if tight else "roomy"]}
    tracks = pn.Column(*cards, **_styled("grid", look))
    return pn.Column(tracks, sizing_mode="stretch_both")  # the grid's own `display` would defeat `visible`


def _styled(kind: str, parameters: dict[str, Any]) -> dict[str, Any]:
    return {
        "css_classes": [kind],
        "stylesheets": [web_asset("layout.css")],
        "sizing_mode": "stretch_both",
        "min_width": 1,  # or Panel adds up the content's widths, and nothing wraps
        **parameters,
    }
