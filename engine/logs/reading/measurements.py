"""One file of ranges, long or wide, as a row per range."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import PurePath

import numpy as np
import pandas as pd

from engine.arrays import Floats
from engine.errors import InputError
from engine.logs.reading.names import as_name, match_names
from engine.logs.reading.options import MAX_LENGTH, MAX_ROWS, METRES, ReadOptions, quote, some
from engine.logs.reading.positions import describe_positions, one_row_each, position_columns, read_positions
from engine.logs.reading.sources import Source
from engine.logs.reading.tables import Table

# What radios write when a range fails, in whatever unit the file has.
FAILURE_CODES = (100_000, 99_999, 65_535, 655.35, 65.535, 2**31 - 1, 2**32 - 1, 4_294_967.295, -1, -999, -9999)


@dataclass(frozen=True)
class Measurements:
    name: str
    rows: pd.DataFrame  # anchor, range (m, NaN if missing), tag, fix and, where fixes are still to be found, time
    anchors: pd.DataFrame | None  # if the rows give their positions
    wide: bool
    ungrouped: bool  # nothing says where one fix ends and the next begins
    grouping_chosen: bool  # by the user, so it is not questioned
    spare_columns: list[str]
    unit_stated: bool
    notes: list[str]


def read_measurements(source: Source, options: ReadOptions, listed: Sequence[str]) -> Measurements:
    table = Table(source, "ranges", options, listed)
    anchor, place = table.column("anchor"), position_columns(table)
    by_anchor = anchor_columns(table, listed)
    if anchor is None and listed and not by_anchor:
        anchor = table.column_of_names(listed)
    ranges = list(by_anchor) or [_range_column(table)]
    grouping = _grouping_columns(table, place if by_anchor else {})
    if by_anchor:  # a wide table's coordinates can only be the tag's, and its "name" or "id" the fix's
        if anchor is not None and anchor not in by_anchor and not {"fix", "time"} & set(grouping):
            grouping["fix"] = [anchor]
        anchor, place = None, {}
    table.load({*ranges, *place.values(), *chain(*grouping.values()), *([] if anchor is None else [anchor])})
    if len(table.lines) * len(ranges) > MAX_ROWS:
        raise InputError(f"a log may hold at most {MAX_ROWS:,} ranges, blank ones included. Split it.")
    if anchor is not None:
        table.drop(table.names(anchor) == "", "no anchor name")
    rows, origins = _label_rows(table, grouping, wide=bool(by_anchor))

    positions = read_positions(table, place, strict=False) if place else None
    if by_anchor:
        names = np.repeat(np.array(list(by_anchor.values()), dtype=object), len(rows))
        rows = pd.concat([rows] * len(ranges), ignore_index=True)
        origins["anchors"] = "the columns' names"
    elif anchor is not None:
        names, origins["anchors"] = table.names(anchor), table.title(anchor)
    elif positions is not None and not listed:
        texts = [table.names(column) for column in place.values()]
        names, origins["anchors"] = "(" + sum((", " + text for text in texts[1:]), texts[0]) + ")", "their positions"
    else:
        names, origins["anchors"] = np.full(len(rows), _anchor_in_file_name(table, listed), object), "the file's name"
    anchors = None if positions is None else _anchors_on_rows(table, positions.set_index(names), bool(listed))
    if anchors is not None:
        origins["their positions"] = describe_positions(table, place)

    units = [table.headings[column].unit or options.unit for column in ranges]
    rows = rows.assign(anchor=pd.Categorical(names), range=_metres(table, ranges, [unit or "m" for unit in units]))
    origins = {"ranges": f"{some(map(table.title, ranges), 3)} in {units[0] or 'm (assumed)'}", **origins}
    spare = [
        each.text for i, each in enumerate(table.headings) if i not in table.cells and each.name and each.rank >= 0
    ]
    ungrouped = not (by_anchor or "fix" in grouping or "time" in grouping)
    chosen = options.gap is not None or any(table.headings[column].rank < 0 for column in grouping.get("fix", []))
    notes = table.notes(origins)
    return Measurements(source.name, rows, anchors, len(by_anchor) > 2, ungrouped, chosen, spare, all(units), notes)


def anchor_columns(table: Table, listed: Sequence[str]) -> dict[int, str]:
    """A wide table's columns of ranges, each with its anchor. Empty for a long table."""
    lengths = {i: each for i, each in enumerate(table.headings) if each.name and each.unit in ("", *METRES)}
    known = match_names([each.name for each in lengths.values()], listed)
    known = known or match_names(
        [each.name for each in lengths.values() if not each.role and _shape(each.name) != each.name], listed
    )
    shapes = {_shape(name) for name in known}
    found = {}
    for i, each in lengths.items():
        if each.name in known and (each.role in ("", "range") or each.name in listed) and each.rank >= 0:
            found[i] = each.name
        elif each.role == "range" and each.anchor:
            found[i] = each.anchor
        elif not each.role and _shape(each.name) in shapes:
            found[i] = each.name  # named like the others: an anchor that the list lacks
        elif not each.role and (titled := re.fullmatch(r"(?i)anchor[ _]?(\w*\d)", each.name)):
            found[i] = titled[1]
    anchor = table.column("anchor")
    long = anchor is not None and table.columns("range") and table.headings[anchor].name.lower() not in ("id", "name")
    recognised = match_names(found.values(), listed)
    return {} if long or (not recognised and (len(found) < 2 or anchor is not None)) else found


def _shape(name: str) -> str:
    return "hexadecimal" if re.fullmatch(r"(?i)(0x)?[0-9a-f:]{4,}", name) else re.sub(r"\d+", "#", name)


def _range_column(table: Table) -> int:
    found = table.columns("range")
    usable = [i for i in found if table.headings[i].unit in ("", *METRES)]
    usable = [i for i in usable if table.headings[i].name.lower() == "range"] or usable
    if not found:
        raise table.lacks("the ranges", "fix,anchor,range")
    if not usable:
        raise InputError(f"{table.title(found[0])} is not in a unit of length: {', '.join(METRES)}.")
    if len(usable) > 1:
        raise InputError(
            f"{some(map(table.title, usable))} could each be the range. Pick one with --columns range=COLUMN "
            "or, if each is an anchor's, list the anchors with --anchors FILE."
        )
    return usable[0]


def _grouping_columns(table: Table, tag_place: dict[str, int]) -> dict[str, list[int]]:
    found = {role: [column] for role in ("tag", "fix", "time", "date") if (column := table.column(role)) is not None}
    chosen = {role for role, [column] in found.items() if table.headings[column].rank < 0}
    if "date" in found and "time" not in found and any(":" in str(row[found["date"][0] :][:1]) for row in table.head):
        found["time"] = found.pop("date")
    if "fix" in found and "fix" not in chosen and _is_unix_epoch(table, *found["fix"]):
        found.setdefault("time", found.pop("fix"))
    if "fix" in chosen:
        found["fix"] = table.columns("fix")
    elif "time" in chosen:
        found.pop("fix", None)
    elif "fix" not in found and "time" not in found and tag_place:
        found["fix"] = list(tag_place.values())  # a survey's repeats: the position serves as a name, and no more
    wanted = ["tag", "fix"] if "fix" in found or "time" not in found else ["tag", "time", "date"]
    return {role: found[role] for role in wanted if role in found}


def _is_unix_epoch(table: Table, column: int) -> bool:
    """A column called epoch counts fixes in one log, and seconds since 1970 in another."""
    first = as_name(table.head[0][column]) if table.head and column < len(table.head[0]) else ""
    return table.headings[column].name.lower() == "epoch" and bool(re.match(r"\d{10}", first))


def _label_rows(table: Table, grouping: dict[str, list[int]], wide: bool) -> tuple[pd.DataFrame, dict[str, str]]:
    """Each row's tag and fix or, for now, its time as typed and in seconds. Rows with neither are dropped."""
    columns: dict[str, np.ndarray] = {}
    if "fix" in grouping:
        first = grouping["fix"][0]
        blank = table.names(first) == ""
        if blank.mean() >= 0.5 and not blank[0]:  # named once, as merged cells leave it
            table.fill_down(first)
            table.remarks.append("a blank fix is taken to be the one above it")
        table.drop(table.names(first) == "", "no fix")
        columns["fix"] = sum((" " + table.names(column) for column in grouping["fix"][1:]), table.names(first))
    elif "time" in grouping:
        [time], date = grouping["time"], grouping.get("date", [None])[0]
        seconds = table.seconds(time, date)
        unknown = ~(np.abs(seconds) < 1e30)
        if unknown.mean() > 0.5:
            raise InputError(f"{table.place([time], unknown)}, which is not a time. See --columns fix=COLUMN.")
        table.drop(unknown, "no readable time")
        typed = table.names(time) if date is None else table.names(date) + " " + table.names(time)
        columns = {"fix": typed, "time": seconds[~unknown]}
    else:
        columns["fix"] = (np.arange(len(table.lines)) * wide + 1).astype(str).astype(object)
    columns["tag"] = table.names(grouping["tag"][0]) if "tag" in grouping else np.full(len(table.lines), "", object)
    origins = {
        {"fix": "fixes"}.get(role, role + "s"): " and ".join(map(table.title, found))
        for role, found in grouping.items()
    }
    if wide and not {"fix", "time"} & set(grouping):
        origins["fixes"] = "the rows, one each"
    return pd.DataFrame({name: pd.Series(each, dtype=each.dtype) for name, each in columns.items()}), origins


def _anchor_in_file_name(table: Table, listed: Sequence[str]) -> str:
    stem = PurePath(table.name).stem
    if match_names([stem], listed):
        return stem
    words = [word for word in re.split(r"[\W_]+", stem) if word and not word.isdigit()]
    found = match_names(words, listed) or match_names(re.findall(r"(?i)(?:anchor|ap)\D?(\d+)", stem), listed)
    if len(found) != 1:
        raise table.lacks("the anchor, nor an anchor in the file's name,", "fix,range,anchor")
    return next(iter(found))


def _anchors_on_rows(table: Table, positions: pd.DataFrame, have_list: bool) -> pd.DataFrame | None:
    """None if the coordinates are evidently the tag's, or faulty where a list makes them needless."""
    try:
        given = positions.drop(columns="z") if "z" in positions and positions["z"].isna().all() else positions
        anchors = one_row_each(given.assign(line=table.lines).dropna())  # a garbled row takes its anchor's others
        if len(anchors) > 1 and len(anchors.drop_duplicates()) == 1:
            raise InputError("every anchor has the same position.")
    except InputError as error:
        if not have_list:
            raise InputError(
                f"{error} If these are the tag's coordinates, list the anchors with --anchors FILE."
            ) from None
        table.remarks.append("the coordinates on its rows are not those of fixed anchors, and were not used")
        return None
    return anchors if len(anchors) else None


def _metres(table: Table, columns: list[int], units: list[str]) -> Floats:
    """Column after column, with NaN for what is missing."""
    scales = np.repeat([METRES[unit] for unit in units], len(table.lines))
    lines = np.tile(table.lines, len(columns))
    numbers = table.numbers(columns, METRES, fine=scales.min() < 0.1)
    blank = np.isnan(numbers.values) & ~numbers.unreadable
    if numbers.unreadable.sum() > (~blank).sum() / 2:
        raise InputError(f"{table.place(columns, numbers.unreadable)}, which is not a number; nor are most others.")
    with np.errstate(over="ignore"):
        metres = numbers.values * np.where(np.isnan(numbers.scales), scales, numbers.scales)
    failed = np.isin(numbers.values, [*FAILURE_CODES, *table.options.missing]) | (np.abs(metres) > MAX_LENGTH)
    hundred = np.abs(metres - 100) < 1e-9  # 100000 mm after someone converted it
    if 0 < np.max(metres, where=~(hundred | failed | np.isnan(metres)), initial=0) < 50:
        failed |= hundred

    table.remark("left out", "range", lines[blank], "blank")
    table.remark(
        "left out",
        "range",
        lines[failed],
        f"failure code {some(f'{v:.10g}' for v in np.unique(numbers.values[failed]))}",
    )
    if numbers.unreadable.any():
        first = np.concatenate([table.cells[column] for column in columns])[numbers.unreadable.argmax()]
        table.remark("left out", "range", lines[numbers.unreadable], f"not a number, such as {quote(first)}")
    return np.where(failed, np.nan, metres)
