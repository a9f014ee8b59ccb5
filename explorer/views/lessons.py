"""The Lessons tab's sidebar. The main area is Explore's."""

import io
import re
from functools import cache
from typing import Any

import panel as pn
import panel_material_ui as pmui
from param.parameterized import batch_call_watchers

from explorer.lessons import LESSONS, Lesson
from explorer.live.visitor import Visitor
from explorer.views.base import SMALL_LABELS
from explorer.views.controls import Controls
from explorer.widgets.text import text

_WIDE: dict[str, Any] = {"sizing_mode": "stretch_width", "margin": (4, 14)}
_UNSURE = "no idea yet"
_PLAIN = {"textTransform": "none"}
_EQUATION = "svg { display: block; margin: auto; max-width: 100%; height: auto; fill: currentColor; }"


class LessonPanel(pn.viewable.Viewer):
    def __init__(self, visitor: Visitor) -> None:
        super().__init__()
        self._store = store = visitor.store
        titles = {f"{number}. {lesson.title}": key for number, (key, lesson) in enumerate(LESSONS.items(), 1)}
        self._picker = pmui.Select(
            label="Lesson", options={"Choose a lesson…": "", **titles}, value="", size="small", **_WIDE
        )
        self._picker.margin = (16, 14, 6, 14)
        self._picker.param.watch(lambda event: self._start(event.new), "value")
        self._pages: dict[str, pn.Column] = {}
        self._layout = pn.Column(self._picker, sizing_mode="stretch_width")
        store.param.watch(self._show, "lesson")
        self._show()

    def __panel__(self) -> pn.Column:
        return self._layout

    def _start(self, key: str) -> None:
        store = self._store
        if key == store.lesson:  # the picker is only following a link
            return
        with batch_call_watchers(store):
            store.param.update(lesson=key, answered=False)
            if lesson := LESSONS.get(key):
                store.open(lesson.scene.replace(name=lesson.title))
                store.param.update(
                    pinned=None, axis=lesson.axis, show_circles=lesson.circles, show_truth=not store.projector
                )

    def _show(self, *_events: Any) -> None:
        key = self._store.lesson if self._store.lesson in LESSONS else ""
        if key not in self._pages:
            self._pages[key] = pn.Column(*(self._page(key) if key else self._welcome()), sizing_mode="stretch_width")
        self._picker.value = key
        self._layout.objects = [self._picker, self._pages[key]]

    def _welcome(self) -> list[Any]:
        about = (
            "Each lesson is one idea and one prepared scene. Make a prediction, try it, then see the answer.\n\n"
            "Starting a lesson replaces the scene; Undo brings yours back."
        )
        return [text(about, **_WIDE), self._button("Start the first lesson", next(iter(LESSONS)))]

    def _page(self, key: str) -> list[Any]:
        lesson, store = LESSONS[key], self._store
        guess = pmui.RadioBoxGroup(
            options=[*lesson.choices, _UNSURE], value=_UNSURE, size="small", stylesheets=[SMALL_LABELS], **_WIDE
        )
        reveal = pmui.Button(label="Reveal the answer", sx=_PLAIN, **_WIDE)
        reveal.on_click(lambda _: store.param.update(answered=True, show_truth=True))
        verdict = text("", "heading", **_WIDE)
        following = [*LESSONS][[*LESSONS].index(key) + 1 :][:1]
        onward = [self._button("Next lesson", each) for each in following]
        answer = text(_flow(lesson.answer), **_WIDE)

        def follow(*_events: Any) -> None:
            """The answer takes the choices' place, so that it is on the screen."""
            verdict.object = _verdict(lesson, guess.value)
            guess.visible = reveal.visible = not store.answered
            for each in (verdict, answer, *onward):
                each.visible = store.answered

        store.param.watch(follow, "answered")
        follow()
        return [
            text(_flow(lesson.idea), **_WIDE),
            _equation(lesson.equation),
            text("Predict", "heading", margin=(4, 14, 0, 14)),
            text(_flow(lesson.question), **_WIDE),
            guess,
            verdict,
            answer,
            text("Try", "heading", margin=(4, 14, 0, 14)),
            text(_flow(lesson.experiment), **_WIDE),
            Controls(store, dict.fromkeys([*lesson.controls, "show_truth"])),
            reveal,
            *onward,
        ]

    def _button(self, label: str, key: str) -> pmui.Button:
        return pmui.Button(label=label, variant="outlined", sx=_PLAIN, on_click=lambda _: self._start(key), **_WIDE)


def _verdict(lesson: Lesson, guess: str) -> str:
    return f"{'Right' if guess == lesson.correct else 'The answer'}: {lesson.correct}"


def _flow(prose: str) -> str:
    """The file's line breaks go; its paragraphs stay, and a length stays with its unit."""
    flowing = "\n\n".join(" ".join(paragraph.split()) for paragraph in prose.strip().split("\n\n"))
    return re.sub(r"(?<=\d) (?=m²?\b)", "\u00a0", flowing)


def _equation(tex: str) -> Any:
    try:
        return pn.pane.HTML(f'<div role="math">{_typeset(tex)}</div>', stylesheets=[_EQUATION], **_WIDE)
    except ValueError:  # TeX that Matplotlib does not know is shown as it was typed
        return text(tex, **_WIDE)


@cache
def _typeset(tex: str) -> str:
    """As outlines, so that it needs no script, font or network."""
    from matplotlib.figure import Figure

    figure, picture = Figure(), io.StringIO()
    figure.text(0, 0, f"${tex}$", size=15, math_fontfamily="cm")
    figure.savefig(picture, format="svg", transparent=True, bbox_inches="tight", pad_inches=0.03)
    svg = picture.getvalue()
    # In the page's own unit, so that it grows with the type on a projector.
    return re.sub(
        r'width="([\d.]+)pt"', lambda found: f'width="{float(found[1]) / 12:.2f}rem"', svg[svg.index("<svg") :]
    )
