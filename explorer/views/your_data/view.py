"""Files in, fixes out: read, solve, and solve again whenever something changes."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import panel as pn
import panel_material_ui as pmui

from engine import InputError
from engine.arrays import Floats
from engine.estimators.registry import METHODS
from engine.logs import LOG_METHODS, anchor_table, fix_table, link_table
from engine.logs.results import describe_anchors, describe_score, describe_solution
from explorer.figures.style import BLOCKED
from explorer.live.canvas import Gesture
from explorer.live.visitor import Visitor
from explorer.live.work import Job, Latest, download
from explorer.views.base import View, card, row
from explorer.views.your_data import anchors, work
from explorer.views.your_data.errors import Errors
from explorer.views.your_data.inputs import FIELD, Inputs, number
from explorer.views.your_data.maps import FixPicture, Maps, picture_fix
from explorer.widgets.table import Table
from explorer.widgets.text import text
from explorer.writing import to_csv

_SAMPLE = "A simulated sample: a UWB tag carried round a hall."
_KEY = "Click a fix to see it close up. Drag an anchor to solve again."
_BUTTON = {"size": "small", "sizing_mode": "stretch_width", "margin": (4, 12), "sx": {"textTransform": "none"}}
_LINK = {"size": "small", "variant": "text", "margin": (3, 6), "sx": {"textTransform": "none"}, "align": "center"}


class YourData(View):
    shows_scene = False

    def __init__(self, visitor: Visitor) -> None:
        super().__init__(visitor)
        self._reading = work.Reading()
        self._result: work.Result | None = None
        self._off: set[str] = set()
        self._moved: dict[str, tuple[float, float]] = {}
        self._listed: Any = None  # the anchors as last read
        self._refit, self._compared = True, False
        self._diagnosis: pd.DataFrame | None = None
        self._solving, self._comparing = Job(visitor), Job(visitor)
        self._pictures = Latest(visitor, picture_fix, self._show_fix)
        self._inputs, self._maps, self._errors = Inputs(visitor, self._read), Maps(visitor, self._gesture), Errors()
        self.sidebar = self._build_sidebar()
        self._layout = self._build_cards()
        self._inputs.use_sample()

    def __panel__(self) -> pn.Column:
        return self._layout

    def refresh(self) -> None:
        if self._result and self._result.score and not (self._compared or self._comparing.running):
            self._comparing.start(partial(work.compare, self._result), self._show_comparison, self._errors.show)

    def hide(self) -> None:
        self._comparing.stop()

    def figures(self) -> dict[str, Any]:
        maps = self._maps
        return {"Fixes": maps.overview.snapshot, "One fix": maps.close_up.snapshot, "Errors": self._errors.figure}

    def _button(self, label: str, action: Callable[[], None], **style: Any) -> pmui.Button:
        return pmui.Button(label=label, on_click=self.visitor.guarded(lambda _: action()), **style)

    def _build_sidebar(self) -> pn.Column:
        methods = {METHODS[name].label: name for name in LOG_METHODS}
        self._method = pmui.Select(label="Method", options=methods, value="bayes", **FIELD)
        for widget in (self._method, self._inputs.height):
            widget.param.watch(lambda _: self._solve(), "value")
        self._actions = [
            self._button("Download the fixes", partial(self._download, "fixes"), **_BUTTON),
            self._button("Open the site as a scenario", self._open_scenario, variant="outlined", **_BUTTON),
            self._button("Download the links", partial(self._download, "links"), variant="text", **_BUTTON),
            self._button(
                "Download the anchors’ diagnosis", partial(self._download, "anchors"), variant="text", **_BUTTON
            ),
        ]
        inputs = self._inputs
        return pn.Column(
            inputs.upload,
            text("Files stay in memory, for this page alone.", "hint", margin=(0, 12)),
            inputs.listing, pn.Spacer(height=8), inputs.unit, inputs.height, self._method, *self._actions,
            self._button("Start again with the sample", inputs.use_sample, variant="text", **_BUTTON),
            inputs.more,
            sizing_mode="stretch_width",
        )  # fmt: skip

    def _build_cards(self) -> pn.Column:
        self._status = text("", margin=(4, 16, 0, 16))
        self._notes, self._caption = text("", "hint"), text("", "hint", margin=(0, 10, 4, 10))
        self._fix = pmui.IntSlider(
            label="", start=1, end=2, value=1, show_value=False, size="small", width=220, margin=(0, 16), align="center"
        )
        self._fix.param.watch(lambda _: self._picture(), "value")
        self._table = Table(self.visitor.guarded(self._edit_anchor), columns=anchors.COLUMNS, margin=(0, 8))
        self._restore = self._button("Restore the anchors", self._restore_anchors, disabled=True, **_LINK)
        overview, close_up = (
            pn.pane.Bokeh(each.figure, margin=0) for each in (self._maps.overview, self._maps.close_up)
        )
        fixes = card("Fixes (m)", overview, text(_KEY, "hint", margin=(0, 10, 4, 10)), tools=[self._restore])
        self._result_rows = [
            _side_by_side(410, fixes, card("One fix (m)", close_up, self._caption, tools=[self._fix])),
            _side_by_side(345, card("Anchors", self._table), self._errors.card),
        ]
        self._file_row = _side_by_side(260, self._inputs.card, card("Notes", self._notes))
        return pn.Column(self._status, *self._result_rows, self._file_row, sizing_mode="stretch_width", min_width=1)

    # Reading and solving

    def _read(self) -> None:
        self._reading = work.Reading()
        self._begin("Reading…")
        # One's own files come first: they are checked before their fixes are trusted.
        self._file_row.styles = {"order": "0" if self._inputs.is_sample else "-1"}
        try:
            job = partial(work.read, self._inputs.files, self._inputs.options())
        except InputError as error:
            return self._fail(error)
        return self._solving.start(job, self._show_reading, failed=self._fail)

    def _show_reading(self, reading: work.Reading) -> None:
        self._reading, self._refit = reading, True
        self._inputs.show(reading.previews)
        if reading.log is None:
            self._fail(InputError(reading.problem))
            return
        listed = (reading.log.anchor_names, reading.log.anchors.tolist())
        if listed != self._listed:  # otherwise the visitor's changes to them still apply
            self._listed, self._off, self._moved = listed, set(), {}
        self._solve()

    def _solve(self) -> None:
        if self._reading.log is None:
            return
        log = work.edited(self._reading.log, self._off, self._moved)
        self._begin("Locating…")
        self._maps.show_anchors(log, self._off)
        self._table.rows = anchors.rows(log, self._off, None)
        self._restore.disabled = not (self._off or self._moved)
        method, height = self._method.value, self._inputs.height.value
        truth = self._reading.truth
        self._solving.start(
            lambda report: work.solve(log, truth, method, number(height, "The tag’s height"), report),
            self._show_result,
            progress=lambda share: self._say(f"Locating… {share:.0%}"),
            failed=self._fail,
        )

    def _begin(self, status: str) -> None:
        """What is on show is now out of date."""
        self._solving.stop()
        self._comparing.stop()
        self._result = self._diagnosis = None
        self._say(status)
        self._set_current(False)

    def _set_current(self, current: bool) -> None:
        for each in self._result_rows:
            each.styles = {"opacity": "1" if current else "0.45", "transition": "opacity 0.2s 0.2s"}
        for button in self._actions:
            button.disabled = not current

    def _say(self, status: str, problem: bool = False) -> None:
        styles = {"color": BLOCKED if problem else "inherit", "font-weight": "700" if problem else "400", "order": "-2"}
        self._status.param.update(object=status, styles=styles)

    def _fail(self, error: Exception) -> None:
        if not isinstance(error, InputError):
            self.visitor.explain(error)
        message = str(error) if isinstance(error, InputError) else "The log could not be solved."
        self._say(_for_the_page(message), problem=True)
        self._notes.object = "\n".join(self._reading.log.notes if self._reading.log else [])
        for each in self._result_rows:
            each.visible = self._reading.log is not None and not self._refit

    def _show_result(self, result: work.Result) -> None:
        self._result = result
        summary, *findings = describe_solution(result.log, result.solution)
        if self._reading.problem:
            self._say(f"{summary} The truth was not used. {_for_the_page(self._reading.problem)}", problem=True)
        else:
            self._say(f"{_SAMPLE} {summary}" if self._inputs.is_sample else summary)
        self._notes.object = "\n".join([*result.log.notes, *(result.truth.notes if result.truth else []), *findings])
        for each in self._result_rows:
            each.visible = True
        self._set_current(True)
        self._maps.show_fixes(result, self._refit)
        count = len(result.log.fix_names)
        chosen = work.telling_fix(result.solution) + 1 if self._refit else self._fix.value
        self._fix.param.update(value=chosen, end=max(count, 2), disabled=count == 1)
        self._refit = False
        self._picture()
        self._errors.summarise(describe_score(result.score) if result.score else None)
        self._errors.show({result.solution.method: result.score.errors} if result.score else {})
        self._compared = False
        self._solving.start(partial(anchor_table, result.log, result.solution), partial(self._show_diagnosis, result))

    def _show_diagnosis(self, result: work.Result, diagnosis: pd.DataFrame) -> None:
        self._diagnosis = diagnosis
        self._table.rows = anchors.rows(result.log, self._off, diagnosis)
        self._status.object = " ".join([self._status.object, *describe_anchors(diagnosis)[1:]])
        self.refresh()

    def _show_comparison(self, errors: dict[str, Floats]) -> None:
        self._compared = True
        self._errors.show(errors)

    # What the visitor does with the result

    def _picture(self) -> None:
        if self._result:
            self._pictures.want((self._result, self._chosen(self._result)))

    def _chosen(self, result: work.Result) -> int:
        return min(self._fix.value, len(result.log.fix_names)) - 1

    def _show_fix(self, picture: FixPicture) -> None:
        self._maps.show_fix(picture)
        self._caption.object = picture.caption

    def _gesture(self, gesture: Gesture) -> None:
        log = self._reading.log
        if log and gesture.kind == "drop":
            self._moved[log.anchor_names[gesture.index]] = (gesture.x, gesture.y)
            self._solve()
        elif gesture.kind == "delete":
            self._edit_anchor(gesture.index, "on", False)
        elif gesture.kind == "tap" and self._result:
            distances = np.hypot(*(self._result.solution.positions - (gesture.x, gesture.y)).T)
            self._fix.value = int(np.nan_to_num(distances, nan=np.inf).argmin()) + 1

    def _edit_anchor(self, anchor: int, key: str, on: Any) -> None:
        if self._reading.log and key == "on":
            (self._off.discard if on else self._off.add)(self._reading.log.anchor_names[anchor])
            self._solve()
        elif self._diagnosis is not None and (places := anchors.mended_places(self._diagnosis, anchor)):
            self._moved |= places
            self._solve()

    def _restore_anchors(self) -> None:
        self._off, self._moved = set(), {}
        self._solve()

    def _download(self, name: str) -> None:
        if result := self._result:
            tables: dict[str, Callable[[], pd.DataFrame]] = {
                "fixes": lambda: fix_table(result.log, result.solution, result.score),
                "links": lambda: link_table(result.log, result.solution),
                "anchors": lambda: anchor_table(result.log, result.solution),
            }
            download(self.visitor, f"{name}.csv", lambda: to_csv(tables[name]()))

    def _open_scenario(self) -> None:
        if self._result:
            name = "Simulated sample’s site" if self._inputs.is_sample else "Measured site"
            self.store.open(work.as_scenario(self._result, self._off, self._chosen(self._result), name))
            self.store.tab = "explore"


def _side_by_side(height: int, *cards: pn.Column) -> pn.Row:
    """The tab scrolls, so its cards have heights of their own. On a narrow screen they stack."""
    for each in cards:
        each.param.update(sizing_mode="stretch_width", height=height, margin=4, styles={"flex": "1 1 400px"})
    return row(*cards, margin=(0, 4))


def _for_the_page(message: str) -> str:
    """Messages name the command's options. The controls carry the same names, but for these two."""
    message = message.replace("with --anchors FILE", "in a second file")
    return message + " Here, type the names under “Read as” in the preview." * ("-columns" in message)
