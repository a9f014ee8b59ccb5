"""Latitudes and longitudes as maps and receivers spell them: 48.0°N, W 3.5, 48°51'29.6"N."""

import re
from typing import Any

import numpy as np
import pandas as pd

HEMISPHERES = {"lat": "NS", "lon": "EW"}
_PART = r"(\d{1,3}(?:[.,]\d+)?)"
_ANGLE = re.compile(
    rf"([NSEW+−-]?) ?{_PART}(?:[°º˚: ] ?{_PART}(?:['′’: ] ?{_PART}(?:[\"″”]|''|′′|’’)?|['′’])?|[°º˚])? ?([NSEW]?)"
)


def as_degrees(cells: np.ndarray, role: str) -> np.ndarray:
    """Each such cell as a number. The rest stay as typed, and so does one with a hemisphere of the other axis."""
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    return np.array([_angle(cell, HEMISPHERES[role]) for cell in distinct], dtype=object)[codes]


def _angle(cell: Any, hemispheres: str) -> Any:
    match = _ANGLE.fullmatch(" ".join(cell[:80].upper().split())) if isinstance(cell, str) else None
    if not match:
        return cell
    before, *typed, after = match.groups()
    parts = [float(part.replace(",", ".")) for part in typed if part]
    is_sexagesimal = all(part.is_integer() for part in parts[:-1]) and all(part < 60 for part in parts[1:])
    if not is_sexagesimal or before + after not in ("", *"+−-", *hemispheres):
        return cell
    return sum(part / 60**i for i, part in enumerate(parts)) * (-1 if before + after in (*"−-SW",) else 1)
