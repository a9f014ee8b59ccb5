"""Cells as numbers, however they are spelled."""

import math
import re
import unicodedata
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from engine.arrays import Bools, Floats
from engine.logs.reading.headings import unit_named

_BLANKS = {"", "-", "--", "---", "–", "—", "?", "na", "n/a", "#n/a", "nan", "null", "none", "nil"}
_WITH_UNIT = re.compile(r"(.*[\d.,]) ?([a-zμ]*)°?")
_GROUPED = re.compile(r"\s*[+-]?[1-9]\d{0,2}\.\d{3}\s*")
_STYLES = [
    re.compile(rf"[+-]?(?=[.,]?\d)(?:[1-9]\d{{0,2}}(?:[{thousands}' ]\d{{3}})+|\d*)(?:[{decimal}]\d*)?(?:e[+-]?\d+)?")
    for decimal, thousands in [(".", ","), (",", ".")]
]


class Numbers(NamedTuple):
    values: Floats  # as written; NaN where blank or unreadable
    scales: Floats  # of a unit typed beside the number; NaN where there is none
    unreadable: Bools  # neither a number nor a way of writing "none"
    doubtful: Bools  # 1.234 or 1,234, with nothing to say which is meant
    decimal_comma: bool


def read_numbers(
    cells: np.ndarray, units: dict[str, float], separator: str, decimal: str | None, fine: bool
) -> Numbers:
    """`fine` says that the unit is so small that thousands are likelier than thousandths."""
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    spelled = np.fromiter((_spellings(cell, units) for cell in distinct), np.dtype((float, 3)), len(distinct))
    by_point, by_comma, scales = spelled.T
    is_point, is_comma = np.isfinite(by_point), np.isfinite(by_comma)
    either = is_point & is_comma & (by_point != by_comma)
    has_comma = np.abs(by_comma) < np.abs(by_point)

    # The column's other cells tell the mark, if they agree.
    shown = {mark for mark, only in [(".", is_point & ~is_comma), (",", is_comma & ~is_point)] if only.any()}
    used = {"," if comma else "." for comma in np.unique(has_comma[either])}
    hundreds = ((by_point == by_comma) & (np.abs(by_point) >= 100) & (np.abs(by_point) < 1000)).any()
    if decimal is None and len(shown) == 1:
        [decimal] = shown
    elif decimal is None and not shown and len(used) == 1:  # a lone mark is a decimal one, barring signs of thousands
        plain = used == {"."} if separator == "," else not (fine or hundreds)
        decimal = used.pop() if plain else None

    from_comma = is_comma & (~is_point | (either & (decimal == ",")))
    values = np.where(from_comma, by_comma, np.where(is_point, by_point, np.nan))
    unreadable = np.isnan(values)
    unreadable[unreadable] = [str(cell).strip().lower() not in _BLANKS for cell in distinct[unreadable]]
    doubtful = either & (decimal is None)
    return Numbers(values[codes], scales[codes], unreadable[codes], doubtful[codes], bool(from_comma.any()))


def is_number(cell: Any) -> bool:
    return any(map(math.isfinite, _spellings(cell, {})))


def _spellings(cell: Any, units: dict[str, float]) -> tuple[float, float, float]:
    """The value if the decimal mark is a point, the value if it is a comma, and the scale of a unit beside it."""
    if not isinstance(cell, str):
        value = float(cell) if type(cell) in (int, float) else math.nan
        return value, value, math.nan
    pointed = cell.replace(",", ".")
    try:
        value = float(pointed.replace("_", "?"))  # Python alone groups digits so
    except ValueError:
        return _unusual_spellings(cell, units)
    if "." not in pointed:
        return value, value, math.nan
    thousands = float(pointed.replace(".", "")) if _GROUPED.fullmatch(pointed) else math.nan
    return (thousands, value, math.nan) if "," in cell else (value, thousands, math.nan)


def _unusual_spellings(cell: str, units: dict[str, float]) -> tuple[float, float, float]:
    """Such as "1 234,5", "−0.2" or "510 cm"."""
    match = _WITH_UNIT.fullmatch(unicodedata.normalize("NFKC", cell[:80]).strip().lower().replace("−", "-"))
    if not match or (match[2] and unit_named(match[2]) not in units):
        return math.nan, math.nan, math.nan
    by_point, by_comma = (
        float(re.sub(rf"[{thousands}' ]", "", match[1]).replace(",", ".")) if style.fullmatch(match[1]) else math.nan
        for style, thousands in zip(_STYLES, ",.", strict=True)
    )
    return by_point, by_comma, units.get(unit_named(match[2]), math.nan)
