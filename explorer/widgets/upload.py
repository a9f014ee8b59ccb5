"""Files from the visitor, chosen or dropped. They stay in memory."""

import base64
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import param
from panel.custom import JSComponent

from explorer.web import web_asset

if TYPE_CHECKING:
    from explorer.live.visitor import Visitor

Files = list[tuple[str, bytes]]
MAX_FILES = 200


class Upload(JSComponent):
    label = param.String()
    accept = param.String(doc='Such as ".csv,.xlsx".')
    multiple = param.Boolean(default=False)
    compact = param.Boolean(default=False, doc="A button, not a drop zone.")
    max_bytes = param.Integer(doc="For the browser's early check; the server keeps its own copy.")

    _esm = web_asset("upload.js")
    _stylesheets = (web_asset("upload.css"),)

    def __init__(
        self, visitor: "Visitor", on_files: Callable[[Files], None], max_bytes: int, **parameters: Any
    ) -> None:
        """`on_files` gets each file's name and content; `max_bytes` is for all the files of one upload together."""
        super().__init__(max_bytes=max_bytes, **parameters)
        self._notify, self._on_files, self._limit = visitor.notify, visitor.guarded(on_files), max_bytes
        self._files: list[tuple[str, bytearray]] = []

    def _handle_msg(self, message: dict[str, Any]) -> None:
        if message["kind"] == "begin":
            self._files = []
        elif message["kind"] == "file":
            self._files.append((str(message["name"])[:200], bytearray()))
        elif message["kind"] == "chunk" and self._files:
            self._files[-1][1].extend(base64.b64decode(message["content"]))
        elif message["kind"] == "end" and self._files:
            files, self._files = self._files, []
            self._on_files([(name, bytes(content)) for name, content in files])

        size = sum(len(content) for _, content in self._files)
        refused = message["kind"] == "too-large" or size > self._limit or len(self._files) > MAX_FILES
        if refused:
            self._files = []
            self._notify(f"That is too large: one upload holds at most {self._limit / 1e6:g} MB and {MAX_FILES} files.")
        self._send_msg(not refused)
