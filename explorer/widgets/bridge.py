"""What the page asks of the browser itself: the address bar, notices, downloads, copying and reconnecting."""

import base64
from collections.abc import Callable
from typing import Any

import param
from panel.custom import JSComponent

from explorer.web import web_asset


class Bridge(JSComponent):
    session = param.String()
    holds_files = param.Boolean(doc="No link holds them, so the session waits for a visitor who reloads or is cut off.")

    _esm = web_asset("tuning.js") + web_asset("bridge.js")
    _stylesheets = (web_asset("bridge.css"),)

    def __init__(self, session: str) -> None:
        super().__init__(session=session, width=0, height=0, margin=0)
        self.handlers: dict[str, Callable[[str], None]] = {}

    def tell(self, kind: str, **details: Any) -> None:
        self._send_msg({"kind": kind, **details})

    def download(self, name: str, content: str | bytes) -> None:
        data = content.encode() if isinstance(content, str) else content
        self.tell("download", name=name, content=base64.b64encode(data).decode())

    def _handle_msg(self, message: dict[str, Any]) -> None:
        self.handlers[message["kind"]](str(message.get("text", "")))
