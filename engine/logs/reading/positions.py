"""Coordinates in a table, and the list of anchors."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pymap3d

from engine.arrays import Floats
from engine.errors import InputError
from engine.logs.reading.degrees import HEMISPHERES, as_degrees
from engine.logs.reading.options import MAX_ANCHORS, MAX_LENGTH, METRES, ReadOptions, quote
from engine.logs.reading.sources import Source
from engine.logs.reading.tables import Table, blaming

AXES = ["x", "y", "z"]


@dataclass(frozen=True)
class Frame:
    """Metres east and north of a point on the WGS 84 ellipsoid."""

    latitude: float
    longitude: float

    def to_metres(self, degrees: Floats) -> Floats:
        """(n, 2) from latitude and longitude."""
        return np.column_stack(pymap3d.geodetic2enu(*degrees.T, 0.0, self.latitude, self.longitude, 0.0)[:2])

    def to_degrees(self, metres: Floats) -> Floats:
        """(n, 2) latitude and longitude; NaN stays NaN."""
        east, north = np.nan_to_num(metres).T
        drop = (east**2 + north**2) / (2 * 6.371e6)  # of the ground below the tangent plane
        degrees = pymap3d.enu2geodetic(east, north, -drop, self.latitude, self.longitude, 0.0)[:2]
        return np.where(np.isnan(metres), np.nan, np.column_stack(degrees))


def position_columns(table: Table) -> dict[str, int]:
    """By role: x and y, or else lat and lon, and z if there is one. Empty without a pair."""
    for pair in (["x", "y"], ["lat", "lon"]):
        found = {role: column for role in [*pair, "z"] if (column := table.column(role)) is not None}
        if set(pair) <= set(found):
            return found
    return {}


def read_positions(table: Table, columns: dict[str, int], strict: bool) -> pd.DataFrame:
    """A column per role, in metres or degrees. What is blank is NaN; so is what is unreadable, unless `strict`."""
    default = table.options.anchor_unit or "m"
    units = [table.headings[column].unit or default for column in columns.values()]
    for role, unit in zip(columns, units, strict=True):
        if role in AXES and unit not in METRES:
            raise InputError(f"{table.title(columns[role])} is not in a unit of length: {', '.join(METRES)}.")
    scales = [METRES[unit] if role in AXES else 1.0 for role, unit in zip(columns, units, strict=True)]
    indices, count = list(columns.values()), len(table.lines)
    for role in columns.keys() & HEMISPHERES.keys():
        table.cells[columns[role]] = as_degrees(table.cells[columns[role]], role)
    numbers = table.numbers(indices, METRES, fine=min(scales) < 0.1)
    values = numbers.values * np.where(np.isnan(numbers.scales), np.repeat(scales, count), numbers.scales)
    limits = np.repeat([{"lat": 90, "lon": 360}.get(role, MAX_LENGTH) for role in columns], count)
    wrong = numbers.unreadable | (np.abs(values) > limits)
    if strict and wrong.any():
        raise InputError(f"{table.place(indices, wrong)}, which is not a usable coordinate.")
    return pd.DataFrame(np.where(wrong, np.nan, values).reshape(len(columns), count).T, columns=list(columns))


def describe_positions(table: Table, columns: dict[str, int]) -> str:
    unit = table.headings[columns["x"]].unit or table.options.anchor_unit or "m" if "x" in columns else "degrees"
    return f"{', '.join(map(table.title, columns.values()))} in {unit}"


def read_anchors(source: Source, options: ReadOptions) -> tuple[pd.DataFrame, list[str]]:
    """The positions, indexed by name, and the notes."""
    with blaming(source.name):
        table = Table(source, "anchors", options)
        name, columns = table.column("anchor"), position_columns(table)
        if not columns:
            raise table.lacks("x and y, or lat and lon,", "anchor,x,y")
        if name is None and (name := table.column_of_names()) is None:
            raise table.lacks("the anchors' names", "x,y,anchor")
        table.load([name, *columns.values()])
        table.drop(table.names(name) == "", "no anchor name")
        positions = read_positions(table, columns, strict=True).set_index(table.names(name))
        anchors = one_row_each(positions.assign(line=table.lines))
    return anchors, table.notes({"anchors": table.title(name), "positions": describe_positions(table, columns)})


def one_row_each(positions: pd.DataFrame) -> pd.DataFrame:
    """From rows that are indexed by anchor and know their `line`. An anchor may repeat, but not move."""
    if "z" in positions and positions["z"].isna().all():
        positions = positions.drop(columns="z")
    rows = positions.reset_index(names="anchor")
    rows = rows.drop_duplicates(list(rows.columns.drop("line")))
    if rows["anchor"].nunique() > MAX_ANCHORS:
        raise InputError(f"a log may have at most {MAX_ANCHORS} anchors.")
    for _, row in rows[rows.isna().any(axis=1)].iterrows():
        raise InputError(f"line {row['line']} gives anchor {quote(row['anchor'])} no {row.isna().idxmax()}.")
    for name in rows["anchor"][rows["anchor"].duplicated()]:
        first, second = rows["line"][rows["anchor"] == name][:2]
        raise InputError(f"lines {first} and {second} put anchor {quote(name)} in different places. Keep one of them.")
    return rows.drop(columns="line").set_index("anchor")


def in_metres(positions: pd.DataFrame, frame: Frame | None) -> Floats:
    """(n, 2)"""
    if frame is None:
        return np.array(positions[["x", "y"]], dtype=float, order="C")
    return frame.to_metres(positions[["lat", "lon"]].to_numpy(float))
