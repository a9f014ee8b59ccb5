"""The anchors, the target and the walls, as tables to type into."""

from typing import Any

import panel as pn
import panel_material_ui as pmui

from engine import InputError
from explorer.state import Store
from explorer.views import editing
from explorer.views.base import row
from explorer.views.editing import typed_number
from explorer.views.scales import change_for, scales
from explorer.widgets.table import Table
from explorer.widgets.text import text

_REMOVE = {"key": "remove", "label": "", "help": "Remove", "edit": "button"}
_PLACE = [{"key": key, "label": key, "help": f"{key} in metres", "edit": "text"} for key in "xyz"]
_NAME = {"key": "name", "label": "Anchor", "edit": "text", "align": "left"}
_VARIANCE = {"key": "u", "label": "u", "help": "Its own variance in m²; empty takes the scene’s", "edit": "text"}
_FOR_PLANNING = [
    {"key": "tolerance", "label": "±", "help": "Its own survey tolerance; empty takes the scene’s", "edit": "text"},
    {"key": "locked", "label": "Lock", "help": "Optimising leaves it where it is", "edit": "check"},
]
_ENDS = ("x1", "y1", "x2", "y2")


class GeometryTables(pn.viewable.Viewer):
    def __init__(self, store: Store, planning: bool = False) -> None:
        super().__init__()
        self._store = store
        margin = (4, 8)
        columns = [_NAME, *_PLACE, *(_FOR_PLANNING if planning else [_VARIANCE]), _REMOVE]
        self._anchors = Table(self._edit_anchor, columns=columns, margin=margin)
        self._target = Table(
            self._edit_target, columns=[{"key": "name", "label": "", "align": "left"}, *_PLACE], margin=margin
        )
        wall_columns = [{"key": key, "label": f"Wall {key}" if key == "x1" else key, "edit": "text"} for key in _ENDS]
        self._walls = Table(self._edit_wall, columns=[*wall_columns, _REMOVE], margin=margin, max_height=260)
        buttons = [
            pmui.Button(label=label, icon="add", variant="text", size="small", margin=2, on_click=action)
            for label, action in [("Anchor", self._add_anchor), ("Wall", self._add_wall)]
        ]
        hint = text(f"Metres; z is the height{', and ± the survey tolerance' * planning}.", "hint")
        self._layout = pn.Column(
            self._anchors, self._target, self._walls, row(*buttons), hint, sizing_mode="stretch_width"
        )
        store.param.watch(self._follow, ["scene", "moving"])
        self._follow()

    def __panel__(self) -> pn.Column:
        return self._layout

    def _follow(self, *_events: Any) -> None:
        if not self._store.moving:
            scene = self._store.scene
            self._anchors.rows = [
                _cells({**dict(anchor), "tolerance": anchor.u and f"{anchor.u**0.5:.6g}"}) for anchor in scene.anchors
            ]
            self._target.rows = [_cells({**dict(scene.target), "name": "Target"})]
            self._walls.rows = [_cells(dict(zip(_ENDS, wall, strict=True))) for wall in scene.walls]
            self._walls.visible = bool(scene.walls)

    def _edit_anchor(self, index: int, key: str, value: Any) -> None:
        scene = self._store.scene
        if key == "remove":
            self._store.edit(**editing.remove_item(scene, "anchors", index))
        elif key == "tolerance":
            try:
                own = change_for(key, scales(scene)[key].read(value)) if value.strip() else {"u": None}
                self._store.edit(**editing.change_item(scene, "anchors", index, **own))
            except InputError as error:
                self._store.refuse(error)
        else:
            typed = value if key in ("name", "locked") else typed_number(value)
            self._store.edit(**editing.change_item(scene, "anchors", index, **{key: typed}))

    def _edit_target(self, _index: int, key: str, value: str) -> None:
        self._store.edit(settled=True, **{f"target.{key}": typed_number(value)})

    def _edit_wall(self, index: int, key: str, value: Any) -> None:
        scene = self._store.scene
        if key == "remove":
            self._store.edit(**editing.remove_item(scene, "walls", index))
        else:
            ends = [
                typed_number(value) if name == key else end for name, end in zip(_ENDS, scene.walls[index], strict=True)
            ]
            self._store.edit(**editing.change_wall(scene, index, ends))

    def _add_anchor(self, _event: Any) -> None:
        self._store.edit(**editing.add_anchor(self._store.scene, *self._free_spot()))

    def _add_wall(self, _event: Any) -> None:
        scene = self._store.scene
        x, y = self._free_spot()
        self._store.edit(**editing.add_wall(scene, x, scene.target.y, scene.target.x, y))

    def _free_spot(self) -> tuple[float, float]:
        scene = self._store.scene
        return round((scene.target.x + scene.anchors[-1].x) / 2, 2), round(
            (scene.target.y + scene.anchors[-1].y) / 2, 2
        )


def _cells(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: f"{value:.12g}" if isinstance(value, float) else value for key, value in fields.items()} | {
        "remove": "✕"
    }
