"""One open page."""

import logging
import time
from collections.abc import Callable
from typing import Any

from bokeh.document import Document
from panel.io import unlocked

from engine import InputError, Scenario
from explorer.live.memory import reclaim, reclaim_soon
from explorer.state import Store
from explorer.widgets.bridge import Bridge

log = logging.getLogger(__name__)


class Visitor:
    last_arrival = 0.0  # of any visitor

    def __init__(self, document: Document, scene: Scenario, resumable: bool) -> None:
        reclaim()
        Visitor.last_arrival = time.monotonic()
        self.document = document
        self.bridge = Bridge(document.session_context.id if resumable else "")
        self.store = Store(scene, self.notify)
        self.gone = False
        self._drawn = False
        document.on_event("document_ready", lambda _event: setattr(self, "_drawn", True))
        self._loop = document.session_context.server_context.application_context.io_loop
        document.on_event("connection_lost", self._let_go)
        document.on_session_destroyed(self._leave)

    @property
    def listening(self) -> bool:
        """From when the page is drawn, as Panel drops earlier changes, until the moment that its tab closes."""
        session = getattr(self.document.session_context, "session", None)
        return self._drawn and session is not None and session.connection_count > 0

    @property
    def holds_files(self) -> bool:
        return self.bridge.holds_files

    @holds_files.setter
    def holds_files(self, holds: bool) -> None:
        self.bridge.holds_files = holds

    def notify(self, text: str) -> None:
        """Show a short message, as text."""
        self.bridge.tell("notice", text=text)

    def guarded(self, action: Callable[..., Any]) -> Callable[..., None]:
        """The action as a callback that explains its errors to the visitor."""

        def callback(*arguments: Any) -> None:
            # One message for all its changes. Sent apart, Panel's would overtake Bokeh's, on which they may depend.
            with unlocked():
                try:
                    action(*arguments)
                except Exception as error:
                    self.explain(error)

        return callback

    def explain(self, error: Exception) -> None:
        if isinstance(error, InputError):
            self.notify(str(error))
        else:
            log.error("A page's work failed", exc_info=error)
            self.notify("That did not work; the server's log has the details.")

    def soon(self, action: Callable[..., Any], *arguments: Any) -> None:
        """From any thread: run the action where it may change the page."""

        def schedule() -> None:
            if not self.gone:
                self.document.add_next_tick_callback(lambda: self.guarded(action)(*arguments))

        # By way of the event loop: a callback that another thread adds while Panel holds the document can be lost.
        self._loop.add_callback(schedule)

    def _let_go(self, _event: Any) -> None:
        if not self.holds_files:
            self.document.session_context.session.request_expiration()

    def _leave(self, _context: Any) -> None:
        self.gone = True
        reclaim_soon(self._loop)
