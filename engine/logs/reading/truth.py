"""Where the tag really was. This only ever scores."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from engine.arrays import Floats
from engine.errors import InputError
from engine.logs.reading.measured import MeasuredLog
from engine.logs.reading.names import match_names
from engine.logs.reading.options import counted, quote, some
from engine.logs.reading.positions import describe_positions, in_metres, position_columns, read_positions
from engine.logs.reading.sources import FileLike, Source
from engine.logs.reading.tables import Table, blaming

_OF_ANCHORS = re.compile(r"(?i)(anchor|ap|a)[ _]?[xy]|[xy][ _]?anchor")  # where the ranges' file holds the truth too


@dataclass(frozen=True)
class Survey:
    positions: Floats  # (F, 2) NaN for a fix that the file does not cover
    notes: tuple[str, ...]


def read_truth(file: FileLike, log: MeasuredLog) -> Survey:
    """Match true positions to a log's fixes: by name, by time, or else in order."""
    source = Source.of(file)
    with blaming(source.name):
        table = Table(source, "truth", log.options)
        table.headings = [
            replace(each, role="") if _OF_ANCHORS.fullmatch(each.name) else each for each in table.headings
        ]
        columns = position_columns(table)
        columns.pop("z", None)
        if not columns:
            raise table.lacks("x and y, or lat and lon,", "fix,x,y")
        if ("lat" in columns) != (log.frame is not None):
            raise InputError("either both the truth and the anchors are in latitude and longitude, or neither is.")
        fix, time, date, tag = map(table.column, ("fix", "time", "date", "tag"))
        if log.periods is not None and time is not None:
            keys = [time] if date is None else [time, date]
        else:
            fix = next((column for column in (fix, time) if column is not None), None)
            fix = table.column("anchor") if fix is None and not table.columns("range") else fix  # "id", "name"
            keys, time = [] if fix is None else [fix], None
        table.load([*keys, *columns.values(), *([] if tag is None else [tag])])
        positions = read_positions(table, columns, strict=False)
        unusable = positions.isna().any(axis=1).to_numpy()
        table.drop(unusable, "no readable position")
        points = in_metres(positions[~unusable], log.frame)

        if time is not None:
            matched = _by_tag_and_time(table, log, points, table.seconds(time, date), tag)
        elif fix is not None:
            matched = _by_name(table, log, points, fix, tag)
        else:
            matched = _in_order(points, len(log.fix_names))
        lacking = [quote(log.fix_names[i]) for i in np.flatnonzero(np.isnan(matched[:, 0]))]
        if len(lacking) == len(matched):
            raise InputError(f"no row matches a fix of the log, whose fixes are {some(lacking, 3)}.")
        if lacking:
            table.remarks.append(f"no truth for {counted(len(lacking), 'fix')} ({some(lacking, 3)})")
    origins = {"truth": describe_positions(table, columns), "fixes": table.title(keys[0]) if keys else "their order"}
    return Survey(matched, tuple(table.notes(origins)))


def _by_name(table: Table, log: MeasuredLog, points: Floats, fix: int, tag: int | None) -> Floats:
    names = table.names(fix)
    if tag is not None and len(set(table.names(tag))) > 1:
        names = table.names(tag) + "/" + names
    rows = pd.DataFrame(points).assign(fix=names, line=table.lines).drop_duplicates(["fix", 0, 1])
    rows = rows[rows["fix"] != ""]
    for name in rows["fix"][rows["fix"].duplicated()]:
        first, second = rows["line"][rows["fix"] == name][:2]
        raise InputError(f"lines {first} and {second} put fix {quote(name)} in different places. Keep one of them.")
    known = match_names(log.fix_names, list(rows["fix"]))
    return rows.set_index("fix").reindex([known.get(name, "") for name in log.fix_names])[[0, 1]].to_numpy()


def _by_tag_and_time(table: Table, log: MeasuredLog, points: Floats, times: Floats, tag: int | None) -> Floats:
    assert log.periods is not None
    tags = np.full(len(times), "", object) if tag is None else table.names(tag)
    several = len(set(tags)) > 1
    matched = np.full((len(log.fix_names), 2), np.nan)
    for name, rows in pd.Series(times).dropna().sort_values().groupby(pd.Series(tags)):
        own = np.array([not several or fix.startswith(f"{name}/") for fix in log.fix_names])
        matched[own] = _by_time(log.periods[own], points[rows.index], np.asarray(rows, np.float64))
    return matched


def _by_time(periods: Floats, points: Floats, times: Floats) -> Floats:
    """The mean of the samples taken during a fix or, if there are none, the path at its middle."""
    first, end = np.searchsorted(times, periods[:, 0] - 1e-6), np.searchsorted(times, periods[:, 1] + 1e-6)
    sums = np.vstack([np.zeros(2), (points - points[0]).cumsum(axis=0)])
    during = points[0] + (sums[end] - sums[first]) / np.maximum(end - first, 1)[:, None]
    between = np.column_stack([np.interp(periods.mean(axis=1), times, axis, np.nan, np.nan) for axis in points.T])
    return np.where((end > first)[:, None], during, between)


def _in_order(points: Floats, fixes: int) -> Floats:
    places = points if len(points) == fixes else pd.DataFrame(points).drop_duplicates().to_numpy()
    if len(places) not in (1, fixes):
        raise InputError(
            f"there are {counted(len(places), 'position')} for {counted(fixes, 'fix')}, and no fix or time column to "
            "match them by. Pick one with --truth-columns fix=COLUMN."
        )
    return np.broadcast_to(places, (fixes, 2)).copy()
