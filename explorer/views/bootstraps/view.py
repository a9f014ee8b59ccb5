"""The Bootstraps tab: their contours on the scene's ranges, and the study of their intervals."""

from functools import partial
from typing import Any

import panel as pn
import panel_material_ui as pmui

from engine.robust import BOOTSTRAPS
from explorer.figures.curves import series_label
from explorer.live.visitor import Visitor
from explorer.live.work import Job, Latest
from explorer.views.base import SMALL_LABELS, View, card, grid
from explorer.views.bootstraps.clouds import Cloud, Request, solve
from explorer.views.bootstraps.panels import Panels
from explorer.views.bootstraps.study import Study
from explorer.views.controls import Controls, accordion, scene_name
from explorer.views.geometry_tables import GeometryTables
from explorer.views.scales import CHANNEL

_CONTROLS = ("u", "nlos_ratio", "k", "replicates", "efficiency", "show_truth")
_TALL_WHEN_STACKED = "@media (max-width: 900px) { :host(.grid) { grid-auto-rows: max-content !important; } }"


class Bootstraps(View):
    def __init__(self, visitor: Visitor) -> None:
        super().__init__(visitor)
        self._panels, self._study = Panels(visitor), Study(visitor)
        self._frames, self._refits = Latest(visitor, _solve_quick, self._show_quick), Job(visitor)
        self._request: Request | None = None

        common = {"size": "small", "margin": (3, 14), "stylesheets": [SMALL_LABELS]}
        self._method = pmui.RadioBoxGroup(label="Estimator", options={"MM": "mm", "τ": "tau"}, inline=True, **common)
        names = {series_label(name): name for name in BOOTSTRAPS}
        self._chosen = pmui.CheckBoxGroup(
            label="Bootstraps", options=names, value=[*BOOTSTRAPS], inline=False, **common
        )
        for key, widget in [("bootstraps.method", self._method), ("bootstraps.shown", self._chosen)]:
            self.store.remember(key, widget)
            widget.param.watch(visitor.guarded(lambda _: self.refresh()), "value")
        sections: dict[str, Any] = {
            "Channel": partial(Controls, self.store, CHANNEL),
            "Anchors and walls": partial(GeometryTables, self.store),
        }
        self.sidebar = pn.Column(
            scene_name(self.store), Controls(self.store, _CONTROLS), self._method, self._chosen, accordion(sections),
            sizing_mode="stretch_width",
        )  # fmt: skip
        self._layout = grid(
            card("The same ranges under each bootstrap", self._panels.layout),
            self._study.card,
            columns="100%",
            rows="minmax(0, 7fr) minmax(0, 4fr)",
            tight=True,
        )
        [tracks] = self._layout
        tracks.stylesheets = [*tracks.stylesheets, _TALL_WHEN_STACKED]

    def __panel__(self) -> pn.Column:
        return self._layout

    def refresh(self) -> None:
        store = self.store
        chosen = tuple(name for name in BOOTSTRAPS if name in self._chosen.value)
        self._refits.stop()
        self._request = Request(store.scene, self._method.value, chosen, store.show_truth)
        self._panels.choose(chosen, stale=[name for name in chosen if BOOTSTRAPS[name].refits])
        self._frames.want(self._request)
        self._study.run(chosen)

    def hide(self) -> None:
        self._request = None
        self._refits.stop()
        self._study.stop()

    def figures(self) -> dict[str, Any]:
        return {"Contours": self._panels.figure, "Coverage study": self._study.figure}

    def _show_quick(self, answer: tuple[Request, dict[str, Cloud]]) -> None:
        request, clouds = answer
        self._panels.show(clouds, settled=not self.store.moving)
        if request is self._request and not self.store.moving:
            self._refit(request, [name for name in request.bootstraps if name not in clouds])

    def _refit(self, request: Request, names: list[str]) -> None:
        """One after another, so that each appears when it is ready."""

        def show(clouds: dict[str, Cloud]) -> None:
            self._panels.show(clouds, settled=True)
            self._refit(request, names[1:])

        if names:
            self._refits.start(lambda _: solve(request, names[:1]), done=show)


def _solve_quick(request: Request) -> tuple[Request, dict[str, Cloud]]:
    return request, solve(request, [name for name in request.bootstraps if not BOOTSTRAPS[name].refits])
