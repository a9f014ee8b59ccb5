"""The plan image beneath the map: uploading it, and scaling it from two points and a distance."""

import base64
from collections.abc import Callable
from typing import Any

import numpy as np
import panel as pn
import panel_material_ui as pmui
from bokeh.models import Line, Scatter

from engine import InputError
from explorer.figures.backdrop import MAX_SIDE, Backdrop, Point
from explorer.figures.style import BLOCKED
from explorer.live.canvas import Canvas
from explorer.live.visitor import Visitor
from explorer.views.editing import typed_number
from explorer.views.plan.widgets import button, buttons
from explorer.views.scene_map import SceneMap, extent
from explorer.widgets.image_chooser import ImageChooser
from explorer.widgets.text import text

_STEPS = (
    "To scale it, click two points on the map whose distance you know.",
    "Now click the second point.",
    "Type their distance and, unless it is the origin, the first point’s x and y.",
)


class PlanImage(pn.viewable.Viewer):
    def __init__(self, visitor: Visitor, scene_map: SceneMap, changed: Callable[[], None]) -> None:
        super().__init__()
        self.backdrop: Backdrop | None = None
        self._visitor, self._map, self._changed = visitor, scene_map, changed
        self._points: list[Point] | None = None  # while scaling
        self._picture = scene_map.canvas.figure.image_rgba([], x=0, y=0, dw=1, dh=1, level="image", name="plan-image")
        _add_ruler(scene_map.canvas)

        self._hint = text("", "hint", margin=(4, 14))
        self._numbers = [
            pmui.TextInput(label=label, placeholder=blank, size="small", width=width, margin=(8, 4))
            for label, blank, width in [("Distance (m)", "", 120), ("x", "0", 60), ("y", "0", 60)]
        ]
        for field in self._numbers:
            field.param.watch(visitor.guarded(lambda _: self._scale()), "enter_pressed")
        self._form = buttons(*self._numbers, button(visitor, "Set the scale", self._scale, variant="contained"))
        self._buttons = buttons(button(visitor, "Scale again", self._begin), button(visitor, "Remove", self._remove))
        chooser = ImageChooser(visitor.guarded(self._receive), MAX_SIDE)
        self._layout = pn.Column(chooser, self._hint, self._form, self._buttons, sizing_mode="stretch_width")
        self._pick(None)

    def __panel__(self) -> pn.Column:
        return self._layout

    def takes_click(self, x: float, y: float) -> bool:
        """While scaling, clicks mark the two points; a third starts again."""
        if self._points is None:
            return False
        self._pick([*(self._points if len(self._points) < 2 else []), (x, y)])
        return True

    def _receive(self, message: dict[str, Any]) -> None:
        if "refused" in message:
            raise InputError(str(message["refused"]))
        points = extent(self._visitor.store.scene)
        left, bottom = points.min(axis=0).tolist()
        self._show(
            Backdrop.read(base64.b64decode(message["content"]), left, bottom, float(np.ptp(points, axis=0).max()) or 1)
        )
        self._begin()

    def _begin(self) -> None:
        self._map.tool.value = "move"
        self._pick([])

    def _scale(self) -> None:
        try:
            distance, x, y = (float(typed_number(field.value_input) or 0) for field in self._numbers)
        except ValueError:
            raise InputError("The distance, x and y are numbers, in metres.") from None
        if self.backdrop and self._points:
            first, second = self._points
            self._show(self.backdrop.scaled(first, second, distance, (x, y)))
            self._pick(None)

    def _remove(self) -> None:
        self._show(None)
        self._pick(None)

    def _show(self, backdrop: Backdrop | None) -> None:
        if not (backdrop and self.backdrop and backdrop.pixels is self.backdrop.pixels):
            self._picture.data_source.data = {"image": [backdrop.pixels] if backdrop else []}
        self.backdrop, self._visitor.holds_files = backdrop, True
        if backdrop:
            self._picture.glyph.update(**backdrop.box)
            self._map.canvas.fit(backdrop.corners, margin=0.03)
        self._changed()

    def _pick(self, points: list[Point] | None) -> None:
        self._points = points
        x, y = np.reshape(points or [], (-1, 2)).T
        self._map.canvas.feed.send({"ruler": {"x": x, "y": y}})
        self._hint.object = (
            "The image is not saved with the scene or its link." if points is None else _STEPS[len(points)]
        )
        self._form.visible, self._buttons.visible = len(x) == 2, self.backdrop is not None


def _add_ruler(canvas: Canvas) -> None:
    canvas.add("ruler", Line(x="x", y="y", line_color=BLOCKED, line_width=2), level="overlay")
    canvas.add(
        "ruler", Scatter(x="x", y="y", marker="cross", size=22, line_color=BLOCKED, line_width=2), level="overlay"
    )
