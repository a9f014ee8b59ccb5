"""The one reader: files of ranges and a list of anchors become a `Log`."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from engine.arrays import Floats
from engine.errors import InputError
from engine.logs.log import Log
from engine.logs.reading.fixes import name_fixes
from engine.logs.reading.measurements import Measurements, read_measurements
from engine.logs.reading.movement import moves_within_fixes
from engine.logs.reading.names import match_names
from engine.logs.reading.options import MAX_BYTES, MAX_FILES, MAX_ROWS, ReadOptions, counted, quote, some
from engine.logs.reading.positions import Frame, in_metres, one_row_each, read_anchors
from engine.logs.reading.sources import FileLike, Source
from engine.logs.reading.tables import blaming
from engine.logs.reading.units import check_units


@dataclass(frozen=True, eq=False)
class MeasuredLog(Log):
    """A log, and what its files said besides."""

    notes: tuple[str, ...] = ()  # how each file was read, and what was dropped
    frame: Frame | None = None  # when the anchors came in latitude and longitude
    periods: Floats | None = None  # (F, 2) each fix's first and last time, when it was found by time
    options: ReadOptions = ReadOptions()  # noqa: RUF009 (frozen)


def read_log(ranges: FileLike | Sequence[FileLike], anchors: FileLike | None = None, **settings: Any) -> MeasuredLog:
    """Read a file of ranges, or a list of them. A file is a path or `(name, bytes)`; `settings` are `ReadOptions`."""
    options = ReadOptions(**settings)
    listed, notes = (None, []) if anchors is None else read_anchors(Source.of(anchors), options)
    files = _read_files(ranges, options, [] if listed is None else list(listed.index))
    notes += [note for file in files for note in file.notes]
    on_rows = _anchors_on_rows(files)
    positions = on_rows if listed is None else listed
    if positions is None:
        raise InputError(f"{files[0].name} does not say where the anchors are. List them with --anchors FILE.")
    frame = Frame(*positions[["lat", "lon"]].iloc[0]) if "lat" in positions else None
    if frame:
        notes.append(f"x and y are metres east and north of anchor {quote(positions.index[0])}.")

    rows = pd.concat([file.rows.assign(file=i) for i, file in enumerate(files)], ignore_index=True)
    codes, used = pd.factorize(rows["anchor"])
    heard = set(used[np.unique(codes[rows["range"].notna()])])
    known = _identify(list(used), heard, list(positions.index), options.ignore, notes)
    if listed is not None and on_rows is not None:
        notes += _compare_positions(on_rows, listed, known)
    rows["anchor"] = positions.index.get_indexer(pd.Index([known.get(name) for name in used], dtype=object))[codes]
    rows = rows[rows["anchor"] >= 0]
    if rows["range"].isna().all():
        raise InputError("No usable range is left. " + " ".join(notes[-3:]))
    rows, grouping = name_fixes(rows, files, options.gap)

    fix_index, fix_names = pd.factorize(rows["fix"])
    present = rows["range"].notna().to_numpy()
    log = MeasuredLog(
        anchor_names=tuple(positions.index),
        anchors=in_metres(positions, frame),
        heights=np.array(positions["z"], dtype=float) if "z" in positions else None,
        fix_names=tuple(fix_names),
        fix_index=fix_index[present].astype(np.int64),
        anchor_index=rows["anchor"].to_numpy(np.int64)[present],
        values=rows["range"].to_numpy(float)[present],
        frame=frame,
        periods=rows["time"].groupby(fix_index).agg(["min", "max"]).to_numpy() if "time" in rows else None,
        options=options,
    )
    _check_files(log, files, rows["file"].to_numpy()[present])
    counts = [(len(log.values), "range"), (len(fix_names), "fix"), (len(np.unique(log.anchor_index)), "anchor")]
    summary = "Read {} in {} to {}.".format(*(counted(*each) for each in counts))
    if all(file.ungrouped for file in files):
        summary += " With no fix or time column, a file is one fix."
    return replace(log, notes=(*notes, *grouping, summary))


def _read_files(ranges: Any, options: ReadOptions, listed: list[str]) -> list[Measurements]:
    single = isinstance(ranges, str | os.PathLike) or (len(ranges) == 2 and isinstance(ranges[1], bytes))
    wanted = [ranges] if single else list(ranges)
    if not 1 <= len(wanted) <= MAX_FILES:
        raise InputError(f"Give from 1 to {MAX_FILES:,} files of ranges, not {len(wanted):,}.")
    files, size, count = [], 0, 0
    for each in wanted:
        source = Source.of(each)
        size += len(source.content)
        if size <= MAX_BYTES:
            with blaming(source.name):
                files.append(read_measurements(source, options, listed))
            count += len(files[-1].rows)
        if size > MAX_BYTES or count > MAX_ROWS:
            raise InputError(f"Together, the files may hold {MAX_BYTES // 10**6} MB and {MAX_ROWS:,} ranges at most.")
    return files


def _anchors_on_rows(files: list[Measurements]) -> pd.DataFrame | None:
    found = [file.anchors.assign(line=file.name) for file in files if file.anchors is not None]
    if not found:
        return None
    try:
        return one_row_each(pd.concat(found))
    except InputError:
        raise InputError("The files disagree on the anchors' positions. Read them one at a time.") from None


def _identify(
    used: list[str], heard: set[str], listed: list[str], ignore: Sequence[str], notes: list[str]
) -> dict[str, str]:
    """The listed name of each anchor whose ranges count."""
    ignore = [ignore] if isinstance(ignore, str) else ignore
    known = match_names([name for name in used if name in heard and name not in ignore], listed)
    if strangers := [name for name in ignore if name not in used and name not in listed]:
        raise InputError(f"--ignore names {some(map(quote, strangers))}, but the log has no such anchor.")
    if unknown := [name for name in used if name in heard and name not in known and name not in ignore]:
        raise InputError(
            f"There are ranges to {some(map(quote, unknown))}, but the anchors are {some(map(quote, listed), 12)}. "
            "Add what is missing to the anchors' list, or leave those ranges out with --ignore NAME."
        )
    if renamed := [f"{quote(name)} as {quote(known[name])}" for name in used if known.get(name, name) != name]:
        notes.append(f"Anchors were matched to the list by their spelling or number: {some(renamed, 12)}.")
    if ignore:
        notes.append(f"Left out the ranges to {some(map(quote, ignore), 12)}.")
    silent = {name: name for name in used if name in listed and name not in heard}  # their fixes still get a row
    return {name: target for name, target in (silent | known).items() if not {name, target} & set(ignore)}


def _compare_positions(on_rows: pd.DataFrame, listed: pd.DataFrame, known: dict[str, str]) -> list[str]:
    """The list wins, but a match by number must not contradict the rows' own coordinates."""
    names = [name for name in on_rows.index if name in known]
    if not names or ("lat" in on_rows) != ("lat" in listed):
        return []
    frame = Frame(*listed[["lat", "lon"]].iloc[0]) if "lat" in listed else None
    apart = np.linalg.norm(in_metres(on_rows.loc[names], frame)[:, None] - in_metres(listed, frame), axis=2)
    own = apart[np.arange(len(names)), listed.index.get_indexer(pd.Index([known[name] for name in names]))]
    for name, distance, others in zip(names, own, apart, strict=True):
        if known[name] != name and others.min() < 0.01 < distance:
            raise InputError(
                f"By its name, anchor {quote(name)} is {quote(known[name])} of the list; by its position, it is "
                f"{quote(listed.index[others.argmin()])}. Use the same names in both files."
            )
    moved = [quote(known[name]) for name, distance in zip(names, own, strict=True) if distance > 0.01]
    return [f"The list and the rows disagree on the position of {some(moved)}; the list was used."] * bool(moved)


def _check_files(log: MeasuredLog, files: list[Measurements], origin: np.ndarray) -> None:
    surveyed = log.frame is not None or log.options.anchor_unit is not None
    check_units(log, all(file.unit_stated for file in files), surveyed)
    for i, file in enumerate(files):
        part = log.select(origin == i)
        if len(part.values):
            with blaming(file.name):
                if len(files) > 1:
                    check_units(part, file.unit_stated, surveyed)
                if not file.grouping_chosen:
                    _check_grouping(part, file)
    if len(files) > 1 and not files[0].grouping_chosen:  # with a file per anchor, only together do they show it
        with blaming(files[0].name):
            _check_grouping(log, files[0])


def _check_grouping(log: Log, file: Measurements) -> None:
    spare = some(map(quote, file.spare_columns))
    if not moves_within_fixes(log, suspected=file.ungrouped and bool(spare)):
        return
    if file.ungrouped and spare:
        raise InputError(
            f"the ranges change as if the tag moved, but no column is called fix or time. Is it one of {spare}? "
            "Pick it with --columns fix=COLUMN or time=COLUMN; "
            "for a single fix, pass it over with --columns skip=COLUMN."
        )
    if file.ungrouped:
        raise InputError(
            "the ranges change as if the tag moved, but nothing says where a fix ends. Add a fix or time column or, "
            "if the rows hold the tag's place, give --columns fix=x,fix=y."
        )
    raise InputError(
        "the ranges within a fix change as if the tag moved. If a counter or a clock starts again, split the file "
        "there. Otherwise say what makes a fix, with --columns fix=COLUMN or time=COLUMN, or with --gap."
    )
