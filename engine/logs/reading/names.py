"""Names of anchors and fixes: kept as typed, and matched across files only where that is safe."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any

_NUMBERED = re.compile(r"(\D*?)0*(\d+)(?:\.0+)?")


def as_name(cell: Any) -> str:
    if isinstance(cell, float) and cell.is_integer():  # a workbook stores 12 as 12.0
        return str(int(cell))
    return unicodedata.normalize("NFC", str(cell).replace("\0", "").strip())


def loosely(name: str) -> str:
    """Without letter case, a leading 0x, or the punctuation of a MAC address."""
    return re.sub(r"[\s:_-]", "", name.casefold().removeprefix("0x"))


def match_names(used: Iterable[str], listed: Sequence[str]) -> dict[str, str]:
    """The listed name that each used one stands for, where there is no doubt.

    In order: the same text; the same but for case and punctuation; the same number, as 7 and 007 are; and, only if
    nothing has matched so far, a bare number against a numbered series, as 12 is to A12.
    """
    names = list(dict.fromkeys(used))
    matched = {name: name for name in set(names) & set(listed)}
    matched |= _pair([name for name in names if name not in matched], listed, loosely)
    free = list(set(listed) - set(matched.values()))
    matched |= _one_to_one(_pair([name for name in names if name not in matched], free, _prefix_and_number))
    if matched:
        return matched
    series = [{key[0] if (key := _prefix_and_number(name)) else None for name in side} for side in (names, listed)]
    if all(len(prefixes) == 1 and None not in prefixes for prefixes in series) and {""} in series:
        return _one_to_one(_pair(names, listed, lambda name: (_prefix_and_number(name) or "..")[1]))
    return {}


def _prefix_and_number(name: str) -> tuple[str, str] | None:
    match = _NUMBERED.fullmatch(name[:200])
    return (match[1].casefold(), match[2]) if match else None


def _pair(names: Sequence[str], listed: Sequence[str], key: Callable[[str], Any]) -> dict[str, str]:
    if not names:
        return {}
    by_key = defaultdict(list)
    for name in listed:
        by_key[key(name)].append(name)
    return {name: by_key[found][0] for name in names if (found := key(name)) and len(by_key[found]) == 1}


def _one_to_one(pairs: dict[str, str]) -> dict[str, str]:
    claims = Counter(pairs.values())
    return {name: target for name, target in pairs.items() if claims[target] == 1}
