"""The only uses of Panel's and Tornado's private attributes. A test fails when one of them moves."""

from panel.reactive import Syncable
from tornado.websocket import WebSocketHandler


def answer_promptly() -> None:
    Syncable._debounce = 5  # ms that a widget's change waits; the live loop already drops what it cannot keep up with
    accept = WebSocketHandler.get_websocket_protocol

    def without_nagle(handler: WebSocketHandler) -> object:
        # A Bokeh message is several small writes, and Nagle's algorithm would hold the later ones for 40 ms.
        handler.request.connection.stream.set_nodelay(True)  # type: ignore[union-attr]
        return accept(handler)

    WebSocketHandler.get_websocket_protocol = without_nagle  # type: ignore[assignment,method-assign]
