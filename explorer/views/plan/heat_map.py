"""The scene's map over a heat layer, and the figures beside it. Both follow a drag."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import panel as pn
import panel_material_ui as pmui
from bokeh.models import HoverTool, Text

from engine import Scenario
from engine.planning import Check, FloorMap
from explorer.figures.plan_map import TITLES, WALL, Heat, heat_data
from explorer.figures.plan_tables import COLUMNS, figure_columns
from explorer.live.feed import Layers
from explorer.live.visitor import Visitor
from explorer.live.work import Latest
from explorer.views.base import card
from explorer.views.plan.image import PlanImage
from explorer.views.scene_map import TOOLS, SceneMap
from explorer.widgets.table import Table
from explorer.widgets.text import text

_LAYERS = {"Bound": "bound", "Clear links": "clear_links", "One anchor down": "worst_failure", "Simulated": "simulated"}
_KEY = "Grey has no fix. Click a spot to open it in Explore."


class _Request(NamedTuple):
    scene: Scenario
    layer: str
    check: Check | None


class HeatMap:
    def __init__(
        self,
        visitor: Visitor,
        on_tap: Callable[[float, float], None],
        redraw: Callable[[], None],
        before_gesture: Callable[[], None],
    ) -> None:
        self._visitor, self._store = visitor, visitor.store
        self.plan: FloorMap | None = None  # on show
        self._frames = Latest(visitor, _frame, self._show, self._clear)
        self._heat = Heat()
        self.shown = "bound"
        key = text(_KEY, "hint")
        self.scene_map = SceneMap(
            visitor, tuple(TOOLS), on_tap, target=False, name="plan-map", before_gesture=before_gesture,
            hint=lambda hint: setattr(key, "object", hint or _KEY),  # a notice would cover where one wants to draw
        )  # fmt: skip
        self.image = PlanImage(visitor, self.scene_map, redraw)
        canvas = self.scene_map.canvas
        renderers = [canvas.add(name, glyph) for name, glyph in self._heat.glyphs.items()]
        self.scene_map.add_scene_layers()
        canvas.figure.add_tools(HoverTool(renderers=renderers[:2], tooltips="@image{0[.][000]}"))
        for bar in self._heat.bars:
            canvas.figure.add_layout(bar, "right")
        for label in canvas.figure.select(Text):  # legible on any colour
            label.update(text_color=WALL, background_fill_color="white", background_fill_alpha=0.75, padding=1)

        canvas.feed.source("figures", [], name="plan-figures")
        self.figures = Table(source="plan-figures", columns=_columns(["figure"]), margin=(0, 8))
        self.layer = pmui.RadioButtonGroup(
            options=_LAYERS, value="bound", size="small", margin=(4, 8), sx=self.scene_map.tool.sx
        )
        self.layer.param.watch(lambda _: redraw(), "value")
        self._title = text(margin=(0, 10))
        plot = pn.pane.Bokeh(canvas.figure, margin=0)
        self.card = card("Floor", self._title, plot, key, tools=[self.layer, self.scene_map.tool])

    def draw(self, scene: Scenario, check: Check | None) -> None:
        """`check` must hold for the scene."""
        self.shown = "bound" if self.layer.value == "simulated" and check is None else self.layer.value
        self._frames.want(_Request(scene, self.shown, check))

    def _show(self, frame: tuple[_Request, FloorMap, Layers]) -> None:
        (scene, layer, _), plan, layers = frame
        self.plan = plan
        self.scene_map.canvas.feed.send(layers)
        self.figures.columns = _columns(layers["figures"])
        key = ": blue meets the goal" if scene.goal and layer != "clear_links" else ""
        self._title.object = TITLES[layer] + (key if layer == self.layer.value else ": not simulated yet")
        if not self._store.moving:
            self._heat.scale(layer, plan, self.image.backdrop is not None)

    def _clear(self, error: Exception) -> None:
        self.plan, self._title.object = None, "This floor cannot be mapped."
        self.scene_map.canvas.feed.send({layer: {} for layer in [*self._heat.glyphs, "figures"]})
        self._visitor.explain(error)


def _columns(keys: Iterable[str]) -> list[dict[str, str]]:
    return [{"key": key, "label": COLUMNS.get(key, ""), "align": "" if key in COLUMNS else "left"} for key in keys]


def _frame(request: _Request) -> tuple[_Request, FloorMap, dict[str, Any]]:
    plan = FloorMap(request.scene)
    heat = heat_data(request.layer, plan, request.check)
    return request, plan, {**heat, "figures": figure_columns(plan, request.check)}
