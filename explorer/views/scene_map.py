"""The scene on a map, where it can be edited: anchors, target, nodes, walls and the floor's outline."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import panel_material_ui as pmui
from bokeh.models import MultiLine, Scatter, Segment, Text

from engine import Scenario
from engine.arrays import Floats
from engine.regions import UNIT_CIRCLE
from explorer.figures.style import ANCHOR, INK
from explorer.live.canvas import Canvas, Gesture, Stroke
from explorer.live.feed import Layers
from explorer.live.visitor import Visitor
from explorer.views import editing
from explorer.views.drawing import AT, lines, points

# The label, what a drag from an empty spot draws, and what to tell the person who picks it.
TOOLS: dict[str, tuple[str, Stroke, str]] = {
    "move": ("Move", "pan", ""),
    "anchor": ("+ Anchor", "place", "Click the map to add an anchor."),
    "wall": ("+ Wall", "line", "Drag on the map to draw a wall. Walls block whole links."),
    "outline": ("Outline", "box", "Drag a rectangle for the floor, then click to add corners."),
    "erase": ("Erase", "pick", "Click an anchor, a wall’s handle or a corner to remove it."),
}
_BUTTONS = {"& button": {"py": 0.2, "px": 1, "textTransform": "none", "whiteSpace": "nowrap"}}
_RADIUS_90 = 2.146  # standard deviations
_WALL_HANDLES = 3  # both ends, then the middle


class SceneMap:
    """Add the layers that lie beneath to `canvas`, then call `add_scene_layers`, and `refresh` on every change."""

    def __init__(
        self,
        visitor: Visitor,
        tools: Sequence[str] = ("move", "anchor", "wall", "erase"),
        on_tap: Callable[[float, float], None] = lambda _x, _y: None,
        target: bool = True,
        name: str | None = None,
        before_gesture: Callable[[], None] = lambda: None,
        hint: Callable[[str], None] | None = None,
    ) -> None:
        """`on_tap` hears of clicks on an empty spot with the Move tool. `hint` says how to use a tool."""
        self._visitor, self._store = visitor, visitor.store
        self._on_tap, self._with_target, self._before_gesture = on_tap, target, before_gesture
        self._hint = hint
        self._fitted: Scenario | None = None
        self._drawn: dict[str, Any] = {}
        self.canvas = Canvas(visitor, "Map", self._gesture, name=name)
        self.tool = pmui.RadioButtonGroup(
            options={TOOLS[tool][0]: tool for tool in tools},
            value="move", size="small", width=None, margin=(4, 8), sx=_BUTTONS,
        )  # fmt: skip
        self.tool.param.watch(self._pick_tool, "value")

    def add_scene_layers(self) -> None:
        add = self.canvas.add
        add("borders", MultiLine(xs="xs", ys="ys", line_color=INK, line_width=1.2))
        add("walls", Segment(x0="x0", y0="y0", x1="x1", y1="y1", line_color=INK, line_width=5), legend="Wall")
        grip = {"fill_color": "white", "line_color": INK, "size": 7}
        add("area", Scatter(**AT, marker="square", **grip), handle=True)
        add("wall_handles", Scatter(**AT, **grip), handle=True)
        radio = {"fill_color": ANCHOR, "fill_alpha": 0.15, "line_color": ANCHOR, "line_width": 2}
        add("nodes", Scatter(**AT, size=15, marker="square", **radio), handle=True, legend="Node")
        source_name = "anchors" if self.canvas.figure.name == "map" else None
        add(
            "anchors",
            Scatter(**AT, size=24, marker="triangle", **radio),
            handle=True,
            legend="Anchor",
            source_name=source_name,
        )
        if self._with_target:
            cross = Scatter(**AT, size=18, marker="circle_cross", fill_color=None, line_color=INK, line_width=2)
            add("target", cross, handle=True, legend="Prior’s centre")
        for layer in ("anchors", "nodes"):
            label = Text(**AT, text="name", text_color=INK, text_font_size="0.9em", text_align="center", y_offset=-16)
            add(layer, label, level="overlay")

    def refresh(self) -> None:
        """Draw the store's scene. During a drag it travels with the view's next frame."""
        scene = self._store.scene
        if self._fitted is not self._store.origin:
            self._fitted = self._store.origin
            self.canvas.fit(extent(scene), margin=0.09)
        parts: dict[str, tuple[Any, Callable[[Scenario], Layers]]] = {
            "radios": ((scene.anchors, scene.nodes), _radio_layers),
            "walls": (scene.walls, _wall_layers),
            "borders": ((scene.target, scene.area), self._border_layers),
        }
        for part, (content, layers) in parts.items():
            # After a release all is sent, so that a refused move springs back.
            if not self._store.moving or content != self._drawn.get(part):
                self._drawn[part] = content
                self.canvas.feed.send(layers(scene), at_once=not self._store.moving)

    def _border_layers(self, scene: Scenario) -> Layers:
        corners = np.array(scene.area or ()).reshape(-1, 2)
        rings = [np.vstack([corners, corners[:1]])]
        layers = {"area": points(corners)}
        if self._with_target:
            centre = np.array([[scene.target.x, scene.target.y]], dtype=float)
            rings.append(centre + _RADIUS_90 * scene.target.variance**0.5 * UNIT_CIRCLE)
            layers["target"] = points(centre)
        return {**layers, "borders": lines(rings)}

    def _pick_tool(self, _event: Any) -> None:
        _, stroke, hint = TOOLS[self.tool.value or "move"]
        self.canvas.stroke(stroke)
        if self._hint:
            self._hint(hint)
        elif hint:
            self._visitor.notify(hint)

    def _gesture(self, gesture: Gesture) -> None:
        self._before_gesture()
        scene, tool, x, y = self._store.scene, self.tool.value, gesture.x, gesture.y
        if gesture.kind in ("drag", "drop"):
            self._store.edit(settled=gesture.kind == "drop", **_moved(scene, gesture))
        elif gesture.kind == "delete" or (tool == "erase" and gesture.layer):
            self._erase(gesture)
        elif gesture.kind == "stroke" and gesture.start != (x, y):
            left, top = gesture.start
            outline = {"area": [(left, top), (x, top), (x, y), (left, y)]}
            if tool == "wall" or (x != left and y != top):
                self._store.edit(**(editing.add_wall(scene, left, top, x, y) if tool == "wall" else outline))
        elif gesture.layer:
            return
        elif tool == "anchor":
            self._store.edit(**editing.add_anchor(scene, x, y))
        elif tool == "outline" and scene.area:
            self._store.edit(**editing.add_corner(scene, x, y))
        elif tool == "move":
            self._on_tap(x, y)

    def _erase(self, gesture: Gesture) -> None:
        if gesture.layer == "wall_handles":
            self._store.edit(**editing.remove_item(self._store.scene, "walls", gesture.index // _WALL_HANDLES))
        elif gesture.layer in ("anchors", "nodes", "area"):
            self._store.edit(**editing.remove_item(self._store.scene, gesture.layer, gesture.index))


def extent(scene: Scenario) -> Floats:
    """(n, 2) every point of the scene."""
    others = [(each.x, each.y) for each in (scene.target, *scene.nodes)]
    return np.vstack([scene.layout.anchors, scene.layout.walls.reshape(-1, 2), *others, *(scene.area or ())])


def _moved(scene: Scenario, gesture: Gesture) -> editing.Changes:
    x, y, index = gesture.x, gesture.y, gesture.index
    if gesture.layer == "target":
        return {"target.x": x, "target.y": y}
    if gesture.layer == "area":
        return {"area": [(x, y) if at == index else corner for at, corner in enumerate(scene.area or ())]}
    if gesture.layer == "wall_handles":
        wall, handle = divmod(index, _WALL_HANDLES)
        ends = np.reshape(scene.walls[wall], (2, 2))
        if handle < 2:
            ends[handle] = x, y
        else:
            ends = (ends + (x, y) - ends.mean(axis=0)).round(9)  # noqa: RUF005
        return editing.change_wall(scene, wall, ends.ravel().tolist())
    return editing.change_item(scene, "nodes" if gesture.layer == "nodes" else "anchors", index, x=x, y=y)


def _radio_layers(scene: Scenario) -> Layers:
    nodes = np.array([(node.x, node.y) for node in scene.nodes]).reshape(-1, 2)
    return {
        "anchors": {**points(scene.layout.anchors), "name": [anchor.name for anchor in scene.anchors]},
        "nodes": {**points(nodes), "name": [node.name for node in scene.nodes]},
    }


def _wall_layers(scene: Scenario) -> Layers:
    walls = scene.layout.walls
    handles = np.hstack([walls, (walls[:, :2] + walls[:, 2:]) / 2]).reshape(-1, 2)
    return {"walls": dict(zip(("x0", "y0", "x1", "y1"), walls.T, strict=True)), "wall_handles": points(handles)}
