"""The sidebar that edits the scene."""

from collections.abc import Callable, Collection
from itertools import groupby
from typing import Any, get_args

import panel as pn
import panel_material_ui as pmui

from engine import InputError, Scenario
from engine.estimators.registry import METHODS
from explorer.figures.curves import BOOTSTRAP_LABELS
from explorer.state import Store
from explorer.views.base import SMALL_LABELS
from explorer.views.geometry_tables import GeometryTables
from explorer.views.scales import CHANNEL, CHOICES, ESTIMATORS, MAIN, SWITCHES, change_for, help_for, scales, value_of
from explorer.widgets.sliders import Sliders
from explorer.widgets.text import text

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
        self._sliders: dict[tuple[str, ...], Sliders] = {}
        self._widgets: dict[str, Any] = {}
        parts: list[Any] = []
        for sliding, group in groupby(keys, self._scales.__contains__):
            run = tuple(group)
            if sliding:
                parts.append(self._sliders.setdefault(run, Sliders(self._slide, self._rows(run))))
            else:
                parts += [self._widgets.setdefault(key, self._widget(key)) for key in run]
        self._layout = pn.Column(*parts, sizing_mode="stretch_width")
        store.param.watch(self._follow, ["scene", "origin", "moving", *SWITCHES])

    def __panel__(self) -> pn.Column:
        return self._layout

    def _rows(self, keys: tuple[str, ...]) -> list[dict[str, Any]]:
        rows = []
        for key in keys:
            scale, value = self._scales[key], value_of(self._store.scene, key)
            span = {"low": min(scale.low, value), "high": max(scale.high, value), "power": scale.power}
            rows.append({**vars(scale), **span, "value": value, "help": help_for(key)})
        return rows

    def _slide(self, key: str, typed: str, settled: bool) -> None:
        try:
            self._store.edit(settled=settled, **change_for(key, self._scales[key].read(typed)))
        except InputError as error:
            self._store.refuse(error)

    def _widget(self, key: str) -> Any:
        common = {"value": self._value(key), "sizing_mode": "stretch_width", "size": "small", "margin": (3, 14)}
        if key in CHOICES:
            values = get_args(Scenario.model_fields[key].annotation)
            options = {BOOTSTRAP_LABELS.get(value, value): value for value in values}
            widget = pmui.Select(
                label=CHOICES[key], options=options, description=help_for(key), **{**common, "margin": (10, 14, 4, 14)}
            )
        elif key in SWITCHES:
            widget = pmui.Switch(label=SWITCHES[key], stylesheets=[SMALL_LABELS], **common)
        else:
            labelled = {method.label: method.name for method in METHODS.values()}
            widget = pmui.CheckBoxGroup(
                label="Methods", options=labelled, stylesheets=[_TWO_COLUMNS, SMALL_LABELS], **common
            )
        widget.param.watch(lambda event: self._choose(key, event.new), "value")
        return widget

    def _value(self, key: str) -> Any:
        value = getattr(self._store if key in SWITCHES else self._store.scene, key)
        return list(value) if key == "methods" else value

    def _choose(self, key: str, value: Any) -> None:
        if self._following:
            return
        if key in SWITCHES:
            setattr(self._store, key, value)
        else:
            chosen = [name for name in METHODS if name in value] if key == "methods" else value
            self._store.edit(settled=True, **{key: chosen})

    def _follow(self, *events: Any) -> None:
        if self._store.moving:
            return
        if any(event.name == "origin" for event in events):
            self._scales = scales(self._store.origin)
        for keys, sliders in self._sliders.items():
            sliders.rows = self._rows(keys)
        self._following = True
        try:
            for key, widget in self._widgets.items():
                widget.value = self._value(key)
        finally:
            self._following = False


def scene_name(store: Store) -> pn.pane.Str:
    """Every sidebar's heading."""
    name = text(store.scene.name, "heading", margin=(10, 14, 2, 14))
    store.param.watch(lambda _: setattr(name, "object", store.scene.name), "scene")
    return name


def scene_sidebar(store: Store) -> pn.Column:
    sections: dict[str, Callable[[], Any]] = {
        "Channel": lambda: Controls(store, CHANNEL),
        "Anchors and walls": lambda: GeometryTables(store),
        "Estimators": lambda: Controls(store, ESTIMATORS),
    }
    controls = Controls(store, (*MAIN, "methods", *SWITCHES))
    return pn.Column(scene_name(store), controls, accordion(sections), sizing_mode="stretch_width")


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
