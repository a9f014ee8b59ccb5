"""Text that stays text."""

from typing import Any

import panel as pn
import param

_STYLE = """
pre { margin: 0; font: inherit; white-space: pre-wrap; overflow-wrap: anywhere; }
:host { font-size: 0.875rem; line-height: 1.4; }
:host(.heading) { font-size: 1rem; font-weight: 700; }
:host(.hint) { font-size: 0.8rem; opacity: 0.75; }
"""


class _Plain(pn.pane.Str):
    disable_math = param.Boolean(default=True, doc="Panel would typeset whatever stands between $$ signs.")


def text(content: str = "", kind: str = "body", **parameters: Any) -> pn.pane.Str:
    """A `heading`, `body` or `hint`. Set `.object` to change it."""
    parameters = {"sizing_mode": "stretch_width", "margin": (4, 10), **parameters}
    return _Plain(content, css_classes=[kind], stylesheets=[_STYLE], **parameters)
