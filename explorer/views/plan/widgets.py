"""The tab's buttons and number fields."""

from collections.abc import Callable
from typing import Any

import panel as pn
import panel_material_ui as pmui

from explorer.live.visitor import Visitor
from explorer.state import Store
from explorer.views.base import row
from explorer.views.editing import typed_number


def button(visitor: Visitor, label: str, action: Callable[[], Any], **parameters: Any) -> pmui.Button:
    parameters = {"variant": "outlined", "size": "small", "margin": 4, "sx": {"textTransform": "none"}, **parameters}
    return pmui.Button(label=label, on_click=visitor.guarded(lambda _event: action()), **parameters)


def buttons(*content: Any) -> pn.Row:
    return row(*content, margin=(0, 6), styles={"justify-content": "start"})


def optional_length(store: Store, key: str, label: str, **parameters: Any) -> pmui.TextInput:
    """A scenario key that may be left empty."""

    def written() -> str:
        value = getattr(store.scene, key)
        return "" if value is None else f"{value:.12g}"

    def edit(event: Any) -> None:
        if event.new != written():
            store.edit(settled=True, **{key: typed_number(event.new)})

    field = pmui.TextInput(label=label, value=written(), size="small", sizing_mode="stretch_width", **parameters)
    field.param.watch(edit, "value")
    store.param.watch(lambda _: setattr(field, "value", written()), "scene")
    return field
