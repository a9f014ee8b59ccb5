"""A first look at a file, for someone who is about to correct how it is read."""

from collections.abc import Sequence
from typing import NamedTuple

from engine.errors import InputError
from engine.logs.reading.measurements import anchor_columns
from engine.logs.reading.names import as_name
from engine.logs.reading.options import ReadOptions
from engine.logs.reading.positions import position_columns
from engine.logs.reading.sources import Source
from engine.logs.reading.tables import Table


class ColumnPreview(NamedTuple):
    title: str
    role: str  # as --columns would spell it; empty for none
    cells: list[str]


def preview(source: Source, kind: str, options: ReadOptions, anchors: Sequence[str] = ()) -> list[ColumnPreview]:
    table = Table(source, kind, options, anchors)
    wide = anchor_columns(table, anchors) if kind == "ranges" else {}
    columns = []
    for i, each in enumerate(table.headings):
        chosen = each.role and (each.rank < 0 or i == table.column(each.role))
        role = f"{wide[i]} range" if i in wide else each.role if chosen else ""
        cells = [as_name(row[i]) if i < len(row) else "" for row in table.head[:4]]
        columns.append(ColumnPreview(each.text, f"{role} ({each.unit})" if role and each.unit else role, cells))
    return columns


def guess_kind(source: Source) -> str:
    """Whether a file holds ranges, anchors or the truth, by its header or else its name."""
    name = source.name.lower()
    try:
        table = Table(source, "ranges", ReadOptions())
        if table.columns("range"):
            return "ranges"
        table = Table(source, "anchors", ReadOptions())
    except InputError:
        return "ranges"
    if "truth" in name:
        return "truth"
    if not position_columns(table):
        return "anchors" if "anchors" in name else "ranges"
    if table.columns("anchor"):
        return "anchors"
    unknown = sum(not each.role for each in table.headings)  # a wide table's anchors
    return "ranges" if unknown >= 3 else "truth"
