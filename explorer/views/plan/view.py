"""The floor, its figures, and the slow work: optimising, simulating and the report."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import panel as pn
import panel_material_ui as pmui

from engine.planning import Check, FloorMap, Progress, check_by_simulation, fewest_anchors, optimise
from engine.planning.floor import encloses, floor_of
from explorer.figures.plan_map import plan_figure
from explorer.figures.plan_tables import BOUND_NOTE, describe_check, describe_result, mounting_list
from explorer.live.visitor import Visitor
from explorer.live.work import Job, Report, download
from explorer.views.base import SMALL_LABELS, View, card, grid, row
from explorer.views.controls import Controls, accordion, scene_name
from explorer.views.geometry_tables import GeometryTables
from explorer.views.plan.heat_map import HeatMap
from explorer.views.plan.widgets import button, buttons, optional_length
from explorer.widgets.text import text
from explorer.writing import to_csv

_WHOLE_WHEN_STACKED = "@media (max-width: 1050px) { :host(.card) { min-height: 40rem !important; } }"


class Plan(View):
    def __init__(self, visitor: Visitor) -> None:
        super().__init__(visitor)
        self._map = HeatMap(visitor, self._open_spot, self._draw, self._finish)
        self._job = Job(visitor)
        self._scene = self.store.scene  # that the job and the status line are about
        self._found: Progress | None = None  # on show, but not in the store until the search ends
        self._sizing = False
        self._check: Check | None = None

        make = partial(button, visitor)
        self._along_walls = pmui.Switch(
            label="Only along walls and the outline", size="small", margin=(4, 14), stylesheets=[SMALL_LABELS]
        )
        self.store.remember("plan.along_walls", self._along_walls)
        self.store.remember("plan.layer", self._map.layer)
        self._starters = buttons(
            make("Optimise", partial(self._search, sizing=False), variant="contained", icon="auto_fix_high"),
            make("How many anchors?", partial(self._search, sizing=True)),
            make("Check by simulation", self._simulate),
        )
        self._bar = pmui.LinearProgress(value=0, sizing_mode="stretch_width", align="center")
        self._running = row(self._bar, make("Stop", self._finish, icon="stop"), visible=False, margin=(0, 6))
        self._status, self._check_note = text(), text()
        self._no_outline = text(
            "The floor is the box around the anchors until you draw one with Outline. "
            "For an indoor site, start from UWB hall under Scene."
        )
        downloads = buttons(
            make("Report", self._download_report, icon="download"),
            make("Mounting list", self._download_list, icon="download"),
        )
        figures = card(
            "Accuracy over the floor",
            optional_length(self.store, "goal", "Accuracy goal (m)"),
            self._map.figures, self._no_outline, self._check_note, text(BOUND_NOTE, "hint"),
            text("Place the anchors", "heading", margin=(12, 10, 4, 10)),
            self._along_walls, self._starters, self._running, self._status,
            text("Take it to the site", "heading", margin=(12, 10, 4, 10)),
            downloads,
        )  # fmt: skip
        figures.stylesheets = [*figures.stylesheets, _WHOLE_WHEN_STACKED]
        self._layout = grid(self._map.card, figures, columns="minmax(0, 1fr) 350px", rows="minmax(0, 1fr)")
        self.sidebar = self._build_sidebar()

    def __panel__(self) -> pn.Column:
        return self._layout

    def refresh(self) -> None:
        if self.store.scene != self._scene:
            self._scene, self._status.object = self.store.scene, ""
            self._end_job()
        self._map.scene_map.refresh()
        self._draw()

    def hide(self) -> None:
        self._finish()

    def figures(self) -> dict[str, Any]:
        def shown() -> Any:
            return plan_figure(
                self._map.shown, self._map.plan or FloorMap(self._scene), self._valid_check(), self._map.image.backdrop
            )

        return {"Floor": shown}

    def _build_sidebar(self) -> pn.Column:
        store = self.store
        clear = button(self.visitor, "Remove all walls", lambda: store.edit(walls=[]), variant="text")
        column = partial(pn.Column, sizing_mode="stretch_width")
        sections: dict[str, Callable[[], Any]] = {
            "Anchors and walls": lambda: column(GeometryTables(store, planning=True), clear),
            "Radio": lambda: column(
                Controls(store, ("nlos_per", "los_std", "nlos_mean", "nlos_std")),
                optional_length(store, "reach", "Reach (m), if limited", margin=(8, 14)),
            ),
        }
        controls = Controls(store, ("tolerance", "nlos_ratio", "k"))
        return column(scene_name(store), self._map.image, controls, accordion(sections))

    def _valid_check(self) -> Check | None:
        scene = self._found.scene if self._found else self._scene
        return replace(self._check, scene=scene) if self._check and self._check.holds_for(scene) else None

    def _draw(self) -> None:
        check = self._valid_check()
        self._no_outline.visible, self._check_note.visible = self._scene.area is None, check is not None
        self._check_note.object = describe_check(check) if check else ""
        self._map.draw(self._found.scene if self._found else self._scene, check)

    def _open_spot(self, x: float, y: float) -> None:
        if not self._map.image.takes_click(x, y) and encloses(floor_of(self._scene).edges, x, y):
            self._finish()
            if self.store.edit(settled=True, **{"target.x": x, "target.y": y}):
                self.store.tab = "explore"

    def _search(self, sizing: bool) -> None:
        self._sizing = sizing
        self._start((fewest_anchors if sizing else optimise)(self._scene, self._along_walls.value), self._show_layout)

    def _show_layout(self, found: Progress) -> None:
        self._found, self._status.object = found, f"Placing {found.trying} anchors…"
        x, y = found.scene.layout.anchors.T
        names = [anchor.name for anchor in found.scene.anchors]
        self._map.scene_map.canvas.feed.send({"anchors": {"x": x, "y": y, "name": names}})

    def _simulate(self) -> None:
        self._map.layer.value = "simulated"
        self._start(check_by_simulation(self._scene), partial(setattr, self, "_check"))

    def _start(self, reports: Iterator[Any], keep: Callable[[Any], None]) -> None:
        def work(report: Report) -> Any:
            for latest in reports:
                report(latest)
            return latest

        def show(latest: Any) -> None:
            keep(latest)
            self._bar.value = 100 * latest.done
            self._draw()

        def done(latest: Any) -> None:
            show(latest)
            self._finish(complete=True)

        def failed(error: Exception) -> None:
            self._finish()
            self.visitor.explain(error)

        self._bar.value, self._status.object = 0, ""
        self._starters.visible, self._running.visible = False, True
        self._job.start(work, done, show, failed)

    def _finish(self, complete: bool = False) -> None:
        """Keep what is on show. A new layout is one edit, so one Undo takes it back."""
        before, found = self._scene, self._found
        self._end_job()
        if found and self.store.edit(anchors=found.scene.anchors, area=found.scene.area):
            outcome = describe_result(before, found.scene, self._sizing and complete)
            self._scene, self._status.object = self.store.scene, outcome if complete else f"Stopped. {outcome}"

    def _end_job(self) -> None:
        self._job.stop()
        self._found = None
        self._starters.visible, self._running.visible = True, False

    def _download_list(self) -> None:
        self._finish()
        self.visitor.bridge.download("mounting-list.csv", to_csv(mounting_list(self._scene)))

    def _download_report(self) -> None:
        self._finish()
        scene, check, backdrop = self._scene, self._valid_check(), self._map.image.backdrop

        def write() -> str:
            from explorer.figures.plan_report import plan_report  # Matplotlib is slow to import

            return plan_report(FloorMap(scene), check, backdrop)

        download(self.visitor, "anchor-plan.html", write)
