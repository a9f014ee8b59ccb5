"""A picture from the visitor, which the browser shrinks before it is sent."""

from collections.abc import Callable
from typing import Any

import param
from panel.custom import JSComponent

from explorer.web import web_asset


class ImageChooser(JSComponent):
    side = param.Integer(doc="The most pixels along a side.")

    _esm = web_asset("plan_image.js")
    _stylesheets = (web_asset("upload.css"),)

    def __init__(self, receive: Callable[[dict[str, Any]], None], side: int) -> None:
        super().__init__(side=side, sizing_mode="stretch_width", margin=(4, 14))
        self._handle_msg = receive
