"""One visitor's state. Views read it and call its methods; nothing else is shared between them."""

from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import param

from engine import InputError, Scenario
from explorer.limits import check_scene


class Store(param.Parameterized):
    scene = param.ClassSelector(class_=Scenario)
    moving = param.Boolean(default=False, doc="A handle or a slider is being dragged; slow work waits for the release.")
    origin = param.ClassSelector(class_=Scenario, doc="The scene as it was opened: what Reset returns to.")
    pinned = param.ClassSelector(class_=Scenario, default=None, doc="Scene A of a comparison.")

    tab = param.String(default="explore")
    axis = param.String(default="u", doc="What the curves are drawn against.")
    lesson = param.String(default="")
    answered = param.Boolean(default=False, doc="The lesson’s answer is revealed.")
    projector = param.Boolean(default=False)
    show_truth = param.Boolean(default=True)
    show_circles = param.Boolean(default=False)
    dark = param.Boolean(default=False)
    choices = param.Dict(default={}, doc="The values of tabs’ own widgets; see `remember`.")

    def __init__(self, scene: Scenario, notify: Callable[[str], None]) -> None:
        super().__init__(scene=scene, origin=scene)
        self._notify = notify
        self._settled = scene
        self._history: deque[tuple[Scenario, Scenario]] = deque(maxlen=100)

    @property
    def predicting(self) -> bool:
        """A lesson is waiting for a prediction, so the figures over many draws are hidden."""
        return self.tab == "lessons" and bool(self.lesson) and not self.answered

    def edit(self, *, settled: bool = True, **changes: Any) -> bool:
        """Change scenario keys, or `refuse` to. A drag is unsettled until its release, and is undone as one step."""
        try:
            scene = self.scene.replace(**changes)
            check_scene(scene)
        except InputError as error:
            self.refuse(error)
            return False
        self._change(scene, self.origin, settled)
        return True

    def refuse(self, error: InputError) -> None:
        """Explain why an edit is not made. Every control returns to the scene's value."""
        self._notify(str(error))
        self._change(self.scene, self.origin, settled=True)
        self.param.trigger("scene")

    def settle(self) -> None:
        """End a drag whose release changed nothing, or was lost."""
        if self.moving:
            self.edit()

    def open(self, scene: Scenario, origin: Scenario | None = None) -> None:
        """Start from another scene. Raises InputError if the page does not take it."""
        check_scene(scene)
        check_scene(origin or scene)
        self._change(scene, origin or scene, settled=True)

    def reset(self) -> None:
        self.open(self.origin.replace())

    def undo(self) -> None:
        if not self._history:
            self._notify("There is nothing to undo.")
            return
        self._settled, origin = self._history.pop()
        self._change(self._settled, origin, settled=True)

    def remember(self, key: str, widget: Any) -> None:
        """Keep a widget's value in the link."""

        def restore(*_events: Any) -> None:
            with suppress(ValueError):  # a link may name an option that is no longer offered
                widget.value = self.choices.get(key, initial)

        def keep(event: Any) -> None:
            self.choices = {**self.choices, key: event.new}

        initial = widget.value
        restore()
        self.param.watch(restore, "choices")
        widget.param.watch(keep, "value")

    def _change(self, scene: Scenario, origin: Scenario, settled: bool) -> None:
        if settled and scene != self._settled:
            self._history.append((self._settled, self.origin))
            self._settled = scene
        # Param takes any assigned object as changed, and a new origin makes the maps zoom to fit.
        changes = {"scene": scene, "origin": origin}
        self.param.update(moving=not settled, **{k: v for k, v in changes.items() if v is not getattr(self, k)})
