"""The map, the close-up, the curves and the scoreboard, kept in step with the scene."""

from functools import partial
from typing import Any

import panel as pn

from explorer.live.visitor import Visitor
from explorer.live.work import Job, Latest, Report
from explorer.views.base import View, card, grid
from explorer.views.explore import scoreboard
from explorer.views.explore.chart import Chart
from explorer.views.explore.frame import Frame, Request, is_live, solve
from explorer.views.explore.maps import Maps, close_up_key
from explorer.views.explore.study import Study, axis_values, refine
from explorer.widgets.table import Table
from explorer.widgets.text import text


class Explore(View):
    def __init__(self, visitor: Visitor) -> None:
        super().__init__(visitor)
        self._maps, self._chart = Maps(visitor), Chart(self.store)
        self._maps.feed.source("scoreboard", [], name="scoreboard")
        self._board = Table(source="scoreboard", margin=(0, 8))
        self._key, self._footnote = text("", "hint", margin=(0, 10, 4, 10)), text("", "hint", margin=(2, 10))
        self._frames = Latest(visitor, _solve_live, self._show_frame)
        self._slow_methods, self._trials = Job(visitor), Job(visitor)
        self._request: Request | None = None
        self._frame: Frame | None = None
        self._studies: list[Study] = []
        self._studied: Any = None  # the settings that the trials are running for
        self._stale = True

        overview, close_up = self._maps.scene.canvas.figure, self._maps.close_up.figure
        self._layout = grid(
            card("Map (m)", pn.pane.Bokeh(overview, margin=0), tools=[self._maps.scene.tool]),
            card("Close-up (m)", pn.pane.Bokeh(close_up, margin=0), self._key),
            self._chart.card,
            card("Scoreboard", self._board, self._footnote),
            rows="minmax(0, 6fr) minmax(0, 5fr)",
            tight=True,
        )

    def __panel__(self) -> pn.Column:
        return self._layout

    def refresh(self) -> None:
        store = self.store
        self._maps.scene.refresh()
        self._slow_methods.stop()
        self._request = Request(store.scene, store.show_truth, store.show_circles)
        self._frames.want(self._request)
        if not store.moving:
            self._board.columns = scoreboard.columns(store.pinned is not None, store.projector)
        settings = None if store.moving else (store.scene, store.pinned, store.axis)
        if settings != self._studied:
            self.hide()
            self._studied, self._stale = settings, True
            if settings:
                values = axis_values(store.scene, store.origin, store.axis)
                work = partial(_study, [scene for scene in (store.scene, store.pinned) if scene], store.axis, values)
                self._trials.start(work, done=self._show_studies, progress=self._show_studies)
        self._chart.dim(self._stale)

    def hide(self) -> None:
        self._studied = None
        for job in (self._slow_methods, self._trials):
            job.stop()

    def figures(self) -> dict[str, Any]:
        maps = self._maps
        return {"Map": maps.scene.canvas.snapshot, "Close-up": maps.close_up.snapshot, "Curves": self._chart.figure}

    def _show_frame(self, frame: Frame) -> None:
        self._frame = frame
        self._maps.show(frame)
        self._show_scores()
        self._key.object = close_up_key(frame, self.store.moving)
        missing = [name for name in frame.request.scene.methods if name not in frame.estimates]
        if missing and frame.request is self._request and not self.store.moving:
            self._slow_methods.start(lambda _: solve(frame.request, missing, frame.estimates), done=self._show_frame)

    def _show_studies(self, studies: list[Study]) -> None:
        self._studies, self._stale = studies, False
        self._chart.show(studies)
        self._chart.dim(False)
        self._show_scores()
        study = studies[0]
        points = (study.own, *study.along.values())
        trials, *along = (min(map(point.trials, study.methods), default=0) for point in points)
        state = f" (curves {min(along, default=trials)}), refining…" if self._trials.running else "."
        notes = [*scoreboard.signs(study.methods), *["dashed curves: A"] * (len(studies) > 1)]
        self._footnote.object = " · ".join([*notes, f"Over {trials:,} draws{state}"])

    def _show_scores(self) -> None:
        if self._frame:
            own, pinned = [*(study.own for study in self._studies if not self.store.predicting), None, None][:2]
            self._maps.feed.send({"scoreboard": scoreboard.rows(self._frame, own, pinned, self._stale)})


def _solve_live(request: Request) -> Frame:
    return solve(request, [name for name in request.scene.methods if is_live(request.scene, name)])


def _study(scenes: list[Any], axis: str, values: list[float], report: Report) -> list[Study]:
    studies = [Study(scene, axis, values) for scene in scenes]
    refine(studies, report)
    return studies
