"""The sidebar that edits the scene."""

from collections.abc import Callable, Collection
from typing import Any, get_args

import panel as pn
import panel_material_ui as pmui

from engine import Scenario
from engine.estimators.registry import METHODS
from explorer.state import Store
from explorer.views.base import SMALL_LABELS
from explorer.views.geometry_tables import GeometryTables
from explorer.views.scales import CHANNEL, CHOICES, ESTIMATORS, MAIN, SWITCHES, change_for, scales, value_of
from explorer.widgets.text import text

_SLIDER = {
    "& .MuiFormLabel-root": {
        "fontSize": "0.85rem",
        "maxWidth": "none",
        "whiteSpace": "nowrap",
        "color": "text.primary",
    },
    "& .MuiInputAdornment-root, & .MuiGrid-root, & .MuiInput-root::before": {"display": "none"},
    "& input": {"fontSize": "0.85rem", "fontWeight": 700, "textAlign": "right", "p": 0},
}
_TWO_COLUMNS = """
.MuiFormGroup-root { display: grid !important; grid-template-columns: 1fr 1fr; }
.MuiFormControlLabel-root { margin-right: 0 !important; white-space: nowrap; }
"""


class Controls(pn.viewable.Viewer):
    """Widgets for some of CONTROLS, which follow the store."""

    def __init__(self, store: Store, keys: Collection[str]) -> None:
        super().__init__()
        self._store = store
        self._following = False
        self._scales = scales(store.origin)
        self._widgets = {key: self._widget(key) for key in keys}
        self._layout = pn.Column(*self._widgets.values(), sizing_mode="stretch_width")
        store.param.watch(self._follow, ["scene", "origin", *SWITCHES])

    def __panel__(self) -> pn.Column:
        return self._layout

    def _widget(self, key: str) -> Any:
        common = {"value": self._value(key), "sizing_mode": "stretch_width", "size": "small", "margin": (3, 14)}
        field = Scenario.model_fields.get(key)
        about = field.description if field else "How far from its handle the target is believed to be."
        if key in self._scales:
            slider = pmui.EditableIntSlider if self._scales[key].whole else pmui.EditableFloatSlider
            widget = slider(format="0[.][000000]", description=about, sx=_SLIDER, **self._range(key), **common)
            widget.param.watch(lambda _: self._edit(key, widget.value, settled=True), "value_throttled")
        elif key in CHOICES:
            options = list(get_args(Scenario.model_fields[key].annotation))
            widget = pmui.Select(
                label=CHOICES[key], options=options, description=about, **{**common, "margin": (8, 14)}
            )
        elif key in SWITCHES:
            widget = pmui.Switch(label=SWITCHES[key], stylesheets=[SMALL_LABELS], **common)
        else:
            labelled = {method.label: method.name for method in METHODS.values()}
            widget = pmui.CheckBoxGroup(
                label="Methods", options=labelled, stylesheets=[_TWO_COLUMNS, SMALL_LABELS], **common
            )
        widget.param.watch(lambda event: self._edit(key, event.new, settled=key not in self._scales), "value")
        return widget

    def _range(self, key: str) -> dict[str, Any]:
        scale, value = self._scales[key], self._value(key)
        return {"label": scale.label, "start": min(scale.low, value), "end": max(scale.high, value), "step": scale.step}

    def _value(self, key: str) -> Any:
        if key in SWITCHES:
            return getattr(self._store, key)
        return list(self._store.scene.methods) if key == "methods" else value_of(self._store.scene, key)

    def _edit(self, key: str, value: Any, settled: bool) -> None:
        if self._following:
            return
        if key in SWITCHES:
            setattr(self._store, key, value)
            return
        if key == "methods":
            value = [name for name in METHODS if name in value]
        self._store.edit(settled=settled, **change_for(key, value))

    def _follow(self, *events: Any) -> None:
        if self._store.moving:
            return
        if any(event.name == "origin" for event in events):
            self._scales = scales(self._store.origin)
        self._following = True
        try:
            for key, widget in self._widgets.items():
                wanted = {"value": self._value(key), **(self._range(key) if key in self._scales else {})}
                if any(getattr(widget, name) != value for name, value in wanted.items()):
                    widget.param.update(wanted)
        finally:
            self._following = False


def scene_sidebar(store: Store) -> pn.Column:
    name = text(store.scene.name, "heading", margin=(10, 14, 4, 14))
    store.param.watch(lambda _: setattr(name, "object", store.scene.name), "scene")
    sections: dict[str, Callable[[], Any]] = {
        "Channel": lambda: Controls(store, CHANNEL),
        "Anchors and walls": lambda: GeometryTables(store),
        "Estimators": lambda: Controls(store, ESTIMATORS),
    }
    return pn.Column(
        name, Controls(store, (*MAIN, "methods", *SWITCHES)), accordion(sections), sizing_mode="stretch_width"
    )


def accordion(sections: dict[str, Callable[[], Any]]) -> pmui.Accordion:
    """Sections that are built when they are first opened."""
    holders = [pn.Column(sizing_mode="stretch_width") for _ in sections]
    style = {
        "& .MuiAccordionDetails-root": {"p": 0, "pb": 1},
        "& .MuiAccordionSummary-root .MuiTypography-root": {"fontSize": "0.9rem"},
    }
    layout = pmui.Accordion(
        *zip(sections, holders, strict=True),
        sizing_mode="stretch_width", margin=(8, 0), elevation=0, disable_gutters=True, sx=style,
    )  # fmt: skip

    def fill(_event: Any) -> None:
        for index, build in enumerate(sections.values()):
            if index in layout.active and not holders[index].objects:
                holders[index].append(build())

    layout.param.watch(fill, "active")
    return layout
