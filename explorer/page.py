"""One visitor's page: the header, the sidebar, the tabs and the address bar."""

from pkgutil import resolve_name
from typing import Any

import panel as pn
import panel_material_ui as pmui
from panel.io.resources import LOCAL_DIST
from panel.util import edit_readonly

from engine import InputError, Scenario
from explorer import links
from explorer.header import Header
from explorer.lessons import end_with_scene
from explorer.limits import check_scene
from explorer.live.visitor import Visitor
from explorer.tabs import TABS
from explorer.views.base import View
from explorer.views.controls import scene_sidebar
from explorer.views.explore.study import AXES

_THEME = {
    "light": {"palette": {"primary": {"main": "#24507f"}}},
    "dark": {"palette": {"primary": {"main": "#7fb2e8"}}},
}
_FRAME = {
    "& .MuiAppBar-root": {"boxShadow": "none", "background": "#24507f", "color": "white"},
    "& .MuiAppBar-root .MuiIconButton-root": {"color": "white"},
    "& .MuiToolbar-root": {"minHeight": "48px !important", "m": 0, "px": 1.5},
    "& .MuiAppBar-root .MuiToolbar-root > .MuiBox-root:last-of-type": {"minWidth": 0, "overflowX": "auto"},
    "& .title": {"fontSize": "1.3rem", "fontWeight": 700, "mr": 2, "whiteSpace": "nowrap"},
}
_TAB = {
    "minHeight": 40,
    "minWidth": 0,
    "px": "min(1.3vw, 16px)",
    "py": 0,
    "textTransform": "none",
    "fontSize": "0.95rem",
}
_TABS = {"minHeight": 40, "& .MuiTab-root": _TAB}
_SHOWN_AS = ["scene", "moving", "pinned", "axis", "lesson", "answered", "projector", "show_truth", "show_circles"]
_SIDEBAR_WIDTH = 300


class Page:
    def __init__(self, scene: Scenario, resumable: bool = False) -> None:
        """`resumable`: the server lets a visitor return to their session, however old."""
        # Panel sets this only while it writes the HTML. A page built for a socket would fetch styles from a CDN.
        pn.state.curdoc.template_variables.setdefault("dist_url", LOCAL_DIST)
        self._visitor = visitor = Visitor(pn.state.curdoc, scene, resumable)
        self._store = store = visitor.store
        self._views: dict[str, View] = {}
        self._view: View | None = None
        self._address: str | None = None  # unknown until the browser has told us
        self._zoom = 1.0  # of the type, which the browser chooses for a projector
        self._header = Header(visitor)
        self._scene_sidebar = scene_sidebar(store)
        self._lesson_sidebar: Any = None
        self._sidebar = pn.Column(sizing_mode="stretch_width")
        self._main = pn.Column(sizing_mode="stretch_both", styles={"overflow": "auto", "min-height": "0"})
        self._tabs = pmui.TabMenu(
            items=[tab.label for tab in TABS.values()], active=0, variant="scrollable", sx=_TABS, margin=(0, 8),
            sizing_mode="stretch_width",
        )  # fmt: skip
        self.layout = pmui.Page(
            title="rangelab", site_url="", header=[*self._header.items, visitor.bridge], sidebar=[self._sidebar],
            main=[self._tabs, self._main], sidebar_width=_SIDEBAR_WIDTH, busy_indicator=None,
            theme_config=_THEME, sx=_FRAME,
        )  # fmt: skip
        # Material ties every page to the whole server's busy flag: each click would update all, and none be freed.
        with edit_readonly(self.layout):
            self.layout.busy = False
        self._open_tab()

        end_with_scene(store)
        self._tabs.param.watch(lambda event: setattr(store, "tab", list(TABS)[event.new or 0]), "active")
        self.layout.param.watch(lambda event: setattr(store, "dark", event.new), "dark_theme")
        store.param.watch(lambda event: setattr(self.layout, "dark_theme", event.new), "dark")
        store.param.watch(visitor.guarded(self._open_tab), "tab")
        store.param.watch(visitor.guarded(self._refresh), _SHOWN_AS)
        store.param.watch(lambda event: visitor.bridge.tell("projector", on=event.new), "projector")
        store.param.watch(self._write_address, ["moving", *links.Link.model_fields])
        visitor.bridge.handlers.update(
            address=lambda address: pn.state.onload(lambda: visitor.soon(self._follow_address, address)),
            undo=self._undo,
            zoom=self._follow_zoom,
        )

    def _open_tab(self, *_events: Any) -> None:
        key = self._store.tab
        source = TABS[key].view
        if source not in self._views:
            self._views[source] = resolve_name(f"explorer.views.{source}")(self._visitor)
        previous, self._view = self._view, self._views[source]
        if previous and previous is not self._view:
            previous.hide()
        if key == "lessons" and self._lesson_sidebar is None:
            from explorer.views.lessons import LessonPanel

            self._lesson_sidebar = LessonPanel(self._visitor)
        self._tabs.active = list(TABS).index(key)
        _show_only(self._main, self._view)
        own_sidebar = self._lesson_sidebar if key == "lessons" else self._view.sidebar
        _show_only(self._sidebar, self._scene_sidebar if own_sidebar is None else own_sidebar)
        self._size_sidebar()
        self._refresh()
        self._header.offer(self._view.figures(), self._view.shows_scene)

    def _undo(self, _text: str) -> None:
        if self._view and self._view.shows_scene:
            self._store.undo()

    def _refresh(self, *_events: Any) -> None:
        if self._view:
            self._view.refresh()

    def _follow_zoom(self, zoom: str) -> None:
        self._zoom = float(zoom)
        self._size_sidebar()

    def _size_sidebar(self) -> None:
        self.layout.sidebar_width = round(_SIDEBAR_WIDTH * self._zoom * (1.2 if self._store.tab == "lessons" else 1))

    def _write_address(self, *_events: Any) -> None:
        if self._address is not None and not self._store.moving:
            address = links.encode(**{key: getattr(self._store, key) for key in links.Link.model_fields})
            if address != self._address:
                self._address = address
                self._visitor.bridge.tell("address", text=address)

    def _follow_address(self, address: str) -> None:
        try:
            if address and address != self._address:
                self._restore(links.decode(address))
        except InputError as error:
            self._visitor.notify(f"{error} The link was not opened.")
        self._address = address
        self._write_address()
        self._visitor.bridge.tell("projector", on=self._store.projector)
        self._store.settle()  # the connection may have dropped during a drag

    def _restore(self, link: links.Link) -> None:
        if link.tab not in TABS or link.axis not in AXES:
            raise InputError("This link names a view that this rangelab lacks.")
        if link.pinned:
            check_scene(link.pinned)
        self._address = None
        self._store.open(link.scene, link.origin)
        self._store.param.update({key: value for key, value in link if key not in ("scene", "origin")})


def _show_only(column: pn.Column, wanted: Any) -> None:
    """The others are hidden, not removed, so that they keep their state and need no rebuilding."""
    shown = pn.panel(wanted)
    if not any(child is shown for child in column):
        column.append(shown)
    for child in column:
        child.visible = child is shown
