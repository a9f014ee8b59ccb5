"""Columns and marks that several tabs draw."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from bokeh.models import Scatter

from engine.arrays import Floats
from explorer.figures.style import TRUTH

AT = {"x": "x", "y": "y"}
ALONG = {"xs": "xs", "ys": "ys"}
_STEPS = np.linspace(-1, 1, 121)
_CROWDED_TURN = np.pi * _STEPS * np.abs(_STEPS)


def points(places: Floats) -> dict[str, Any]:
    x, y = places.reshape(-1, 2).T
    return {"x": x, "y": y}


def lines(paths: Sequence[Floats], **columns: Any) -> dict[str, Any]:
    return {"xs": [path[:, 0] for path in paths], "ys": [path[:, 1] for path in paths], **columns}


def circles(centres: Floats, radii: Floats, near: Floats) -> list[Floats]:
    """Their points crowd on the side that faces `near`, where a close-up magnifies them."""
    east, north = (near - centres).T
    angles = np.arctan2(north, east)[:, None] + _CROWDED_TURN
    return list(centres[:, None] + radii[:, None, None] * np.stack([np.cos(angles), np.sin(angles)], axis=-1))


def square_metres(area: float) -> str:
    return f"{float(f'{area:.3g}'):,.15g} m²"


def truth_mark(size: float, marker: str = "star") -> Scatter:
    return Scatter(**AT, size=size, marker=marker, fill_color=TRUTH, line_color="#6b5200")
