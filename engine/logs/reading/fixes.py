"""Which ranges, from one file or several, belong to one fix."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from engine.errors import InputError
from engine.logs.reading.bursts import find_bursts
from engine.logs.reading.measurements import Measurements


def name_fixes(rows: pd.DataFrame, files: Sequence[Measurements], gap: float | None) -> tuple[pd.DataFrame, list[str]]:
    """The rows in order, with their final `fix`, and notes. They come with `file` and `anchor` as indices."""
    timed = ["time" in file.rows for file in files]
    if any(timed) and not all(timed):
        with_time, without = files[timed.index(True)].name, files[timed.index(False)].name
        raise InputError(f"{with_time} goes by time and {without} does not, so they cannot be merged.")
    notes = []
    prefix = np.full(len(rows), "", object)
    if len(files) > 1 and (_overlap_in_time(rows) if all(timed) else _share_fixes(rows)):
        labels = [f"{file.name}/" for file in files]
        labels = labels if len(set(labels)) == len(labels) else [f"{i}/" for i in range(1, len(files) + 1)]
        prefix = np.array(labels, dtype=object)[rows["file"].to_numpy()]
        notes.append("The files repeat each other's fixes and anchors, so each is taken as a run of its own.")
    if rows["tag"].nunique() > 1:
        prefix = prefix + rows["tag"].to_numpy() + "/"
        notes.append(f"The {rows['tag'].nunique()} tags are located separately.")
    rows = rows.assign(prefix=pd.Categorical(prefix))

    if all(timed):
        rows = rows.sort_values(["prefix", "time"], kind="stable", ignore_index=True)
        if gap is None and all(file.wide for file in files):
            gap = 0.0
        times, anchors = rows["time"].to_numpy(), rows["anchor"].to_numpy()
        starts = np.zeros(len(rows), bool)
        edges = [0, *np.flatnonzero(np.diff(rows["prefix"].cat.codes)) + 1, len(rows)]
        for first, end in pairwise(edges):
            if gap is None:
                starts[first:end], rule = find_bursts(times[first:end], anchors[first:end])
            else:
                starts[first:end] = np.r_[True, np.diff(times[first:end]) > gap]
                rule = f"a pause of over {gap:g} starts a fix"
        rows["fix"] = rows["fix"].to_numpy()[starts][starts.cumsum() - 1]
        notes.append(f"Grouped by time: {rule} (--gap sets the pause). A fix is named after its first time.")
    if prefix.any():
        rows["fix"] = rows["prefix"].to_numpy(object) + rows["fix"].to_numpy(object)
    return rows, notes


def _share_fixes(rows: pd.DataFrame) -> bool:
    """Two runs that each count their fixes from 1, rather than one run that was split."""
    links = rows.drop_duplicates(["file", "tag", "fix", "anchor"])
    shared = links["fix"][links.duplicated(["tag", "fix", "anchor"])].nunique()
    return shared > links.groupby("file")["fix"].nunique().min() / 2


def _overlap_in_time(rows: pd.DataFrame) -> bool:
    spans = rows.groupby(["tag", "anchor", "file"])["time"].agg(["min", "max"]).sort_values("min")
    return bool((spans["min"] < spans.groupby(["tag", "anchor"])["max"].shift()).any())
