"""A file as a table: where its header is, what its columns hold, and which rows were dropped."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, islice

import numpy as np
import pandas as pd

from engine.arrays import Bools, Floats
from engine.errors import InputError
from engine.logs.reading.headings import Heading, heading, names_in_order, unit_named, with_roles
from engine.logs.reading.names import as_name, loosely
from engine.logs.reading.numbers import Numbers, is_number, read_numbers
from engine.logs.reading.options import (
    MAX_CELLS,
    MAX_COLUMNS,
    MAX_ROWS,
    METRES,
    SECONDS,
    ReadOptions,
    counted,
    quote,
    some,
)
from engine.logs.reading.sources import HEAD, Row, Source, open_grid
from engine.logs.reading.times import epoch_scale, read_dates

# A kind of file, the roles that mark its header, and its field of `ReadOptions`.
KINDS = {
    "ranges": ({"range", "anchor", "fix", "time"}, "columns"),
    "anchors": ({"anchor", "x", "y", "lat", "lon"}, "anchor_columns"),
    "truth": ({"fix", "time", "x", "y", "lat", "lon"}, "truth_columns"),
}
_SUMMARIES = {"total", "totals", "sum", "mean", "average"}


@contextmanager
def blaming(name: str) -> Iterator[None]:
    """Put the file's name before the errors raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


class Table:
    """Opening one reads its first rows, which is enough for a preview. `load` reads the columns that are wanted."""

    def __init__(self, source: Source, kind: str, options: ReadOptions, anchors: Collection[str] = ()) -> None:
        self.name, self.options = source.name, options
        self._roles, field = KINDS[kind]
        self.option = "--" + field.replace("_", "-")
        self._anchors = {loosely(name) for name in anchors}
        self.form, self._separator, rows = open_grid(source.content, options.sheet, self._familiarity)
        head = [(line, row) for line, row in islice(rows, HEAD) if any(map(as_name, row))]
        if not head:
            raise InputError("the file is empty.")
        if max(len(row) for _, row in head) > MAX_COLUMNS:
            raise InputError(f"a table may have at most {MAX_COLUMNS:,} columns.")
        self.headings, start = self._find_header(head, getattr(options, field))
        self.head = [row for _, row in head[start:]]
        self._rows = chain(head[start:], rows)
        self.lines = np.empty(0, np.int64)
        self.cells: dict[int, np.ndarray] = {}
        self._names: dict[int, np.ndarray] = {}
        self.remarks: list[str] = []

    def column(self, role: str) -> int | None:
        """The likeliest column for a role."""
        return min(self.columns(role), key=lambda i: self.headings[i].rank, default=None)

    def columns(self, role: str) -> list[int]:
        """All that could play a role or, if the user chose any, those."""
        found = [i for i, each in enumerate(self.headings) if each.role == role]
        return [i for i in found if self.headings[i].rank < 0] or found

    def column_of_names(self, listed: Collection[str] = ()) -> int | None:
        """The one column with no role that holds several names, which are among `listed` if that is given."""
        found = []
        for i, each in enumerate(self.headings):
            names = {as_name(row[i]) for row in self.head if i < len(row)} - {""}
            if not each.role and each.rank >= 0 and not all(map(is_number, names)):
                found += [i] * (len(set(map(loosely, names)) & set(map(loosely, listed)) if listed else names) > 1)
        return found[0] if len(found) == 1 else None

    def title(self, column: int) -> str:
        return quote(self.headings[column].text) if self.headings[column].text else f"column {column + 1}"

    def lacks(self, what: str, example: str) -> InputError:
        if not any(each.text for each in self.headings):
            return InputError(f"no header was recognised. Name the columns in order, as in {self.option} {example}.")
        role = example.split(",")[-1]
        titles = some(map(self.title, range(len(self.headings))), 12)
        return InputError(f"no column for {what} among {titles}. Pick it with {self.option} {role}=COLUMN.")

    def load(self, columns: Collection[int]) -> None:
        """Read these columns to the end of the file."""
        width, header = len(self.headings), [each.text for each in self.headings]
        parts: dict[int, list[np.ndarray]] = {column: [] for column in columns}
        lines: list[int] = []
        prose, overlong, seen = [], [], 0
        while chunk := list(islice(self._rows, 2000)):
            rows = []
            for line, row in chunk:
                if len(row) != width or row[0] == "" or row[0] == header[0] or str(row[0]).startswith("# "):
                    texts = [as_name(cell) for cell in row]
                    if not any(texts):
                        continue
                    if len(row) == 1 < width or texts == header or texts[0].startswith("# "):
                        prose.append(line)
                        continue
                    if any(texts[width:]):
                        overlong.append(line)
                        continue
                    row = [*row[:width], *[""] * (width - len(row))]
                lines.append(line)
                rows.append(row)
            seen += len(chunk)
            if len(lines) > MAX_ROWS or seen * width > MAX_CELLS:
                raise InputError(f"a table may hold at most {MAX_ROWS:,} rows and {MAX_CELLS:,} cells. Split the log.")
            if rows:
                last = rows[-1]
                for column, cells in parts.items():
                    codes, distinct = pd.factorize(np.array([row[column] for row in rows], dtype=object))
                    cells.append(distinct[codes])  # equal cells share one string
        if len(overlong) > len(lines) / 4:
            raise InputError(
                f"line {overlong[0]} has more cells than the {width} columns. "
                "With decimal commas, part the cells with semicolons or tabs."
            )
        if not lines:
            raise InputError("there are no rows below the header.")
        self.lines = np.array(lines)
        self.cells = {column: np.concatenate(cells) for column, cells in parts.items()}
        self.remark("dropped", "row", prose, "not part of the table")
        self.remark("dropped", "row", overlong, "more cells than columns")
        if next(filter(None, map(as_name, last))).lower() in _SUMMARIES:
            self.drop(self.lines == self.lines[-1], "a summary")

    def drop(self, rows: Bools, reason: str) -> None:
        if rows.all():
            raise InputError(f"every row would be dropped: {reason}.")
        if rows.any():
            self.remark("dropped", "row", self.lines[rows], reason)
            self.lines = self.lines[~rows]
            self.cells = {column: cells[~rows] for column, cells in self.cells.items()}
            self._names = {column: names[~rows] for column, names in self._names.items()}

    def fill_down(self, column: int) -> None:
        """Give each blank name the one above it."""
        names = self.names(column)
        self._names[column] = names[np.maximum.accumulate(np.where(names == "", 0, np.arange(len(names))))]

    def remark(self, verb: str, noun: str, lines: Sequence[int] | np.ndarray, reason: str) -> None:
        if len(lines):
            distinct = np.unique(lines)
            where = f"line{'s' * (len(distinct) > 1)} {some(distinct)}"
            self.remarks.append(f"{verb} {counted(len(lines), noun)}: {reason} ({where})")

    def notes(self, roles: dict[str, str]) -> list[str]:
        """How the file was read."""
        read = "; ".join(f"{role} from {origin}" for role, origin in roles.items())
        unused = [self.title(i) for i, each in enumerate(self.headings) if i not in self.cells and each.text.strip("-")]
        summary = f"{counted(len(self.lines), 'row')}, {self.form}; {read}" + f"; not used: {some(unused)}" * bool(
            unused
        )
        return [f"{self.name}: {text}." for text in [summary, *dict.fromkeys(self.remarks)]]

    def names(self, column: int) -> np.ndarray:
        if column not in self._names:
            codes, distinct = pd.factorize(self.cells[column])
            self._names[column] = np.array([as_name(cell) for cell in distinct], dtype=object)[codes]
        return self._names[column]

    def numbers(self, columns: Sequence[int], units: dict[str, float], fine: bool = False) -> Numbers:
        """Column after column. They are read together, so that each can show the others' decimal mark."""
        cells = np.concatenate([self.cells[column] for column in columns])
        numbers = read_numbers(cells, units, self._separator, self.options.decimal, fine)
        if numbers.doubtful.any():
            raise InputError(
                f"{self.place(columns, numbers.doubtful)}, which could be thousands or thousandths. "
                "Give the decimal mark: --decimal . or --decimal ,"
            )
        if numbers.decimal_comma and "comma" not in self.form.partition(" with ")[2]:
            self.form += " with decimal commas"
        return numbers

    def place(self, columns: Sequence[int], marked: Bools) -> str:
        """The first marked cell of what `numbers` returned."""
        which, row = divmod(int(marked.argmax()), len(self.lines))
        return f"line {self.lines[row]} has {quote(self.cells[columns[which]][row])} under {self.title(columns[which])}"

    def seconds(self, time: int, date: int | None) -> Floats:
        """NaN where there is no time. Numbers keep their own unit if neither header nor size tells it."""
        if sum(":" in str(cell) for cell in self.cells[time][:HEAD]) > min(len(self.lines), HEAD) / 4:
            return read_dates(self.names(time) if date is None else self.names(date) + " " + self.names(time))
        numbers = self.numbers([time], SECONDS)
        scale = epoch_scale(numbers.values[np.isfinite(numbers.values)]) or SECONDS.get(self.headings[time].unit, 1.0)
        return numbers.values * np.nan_to_num(numbers.scales, nan=scale)

    def _familiarity(self, row: Row) -> int:
        """How much a row looks like this kind of file's header."""
        found = [
            heading(cell) for cell in row[:MAX_COLUMNS] if isinstance(cell, str) and cell[:1] not in "-.0123456789"
        ]
        roles = {each.name if each.role == "range" else each.role for each in found if each.role in self._roles}
        anchors = {loosely(as_name(cell)) for cell in row[:MAX_COLUMNS]} | {loosely(each.name) for each in found}
        named = sum(bool(roles) or not is_number(name) for name in anchors & self._anchors)
        return (len(roles) + named * (named > 1)) * (len(row) > 1 or any(each.rank < 9 for each in found))

    def _find_header(self, head: list[tuple[int, Row]], columns: str | None) -> tuple[list[Heading], int]:
        """The headings, and where in `head` the data start."""
        rows = [row for _, row in head]
        numeric = [any(map(is_number, row)) for row in rows]
        width = Counter(len(row) for row, data in zip(rows, numeric, strict=True) if data or not any(numeric))
        [(usual, _)] = width.most_common(1)
        scores = [self._familiarity(row) * (2 * len(row) > usual) for row in rows]
        best = max(range(len(rows)), key=lambda i: (scores[i], not numeric[i]))
        if scores[best] > numeric[best] or (scores[best] and _counts_up(rows[best][1:])):
            start = best + 1
            texts = [as_name(cell) for cell in rows[best]]
        else:  # no known names: the data start with the first full row that holds a number
            start = next((i for i, row in enumerate(rows) if numeric[i] and len(row) >= usual), 0)
            texts = [as_name(cell) for cell in rows[start - 1]] if start and len(rows[start - 1]) == usual else []
        if texts[:1] in (["#"], ["%"]) and self._separator == " ":
            del texts[0]
        headings = [heading(text) for text in texts or [""] * usual]
        if texts and head[start - 1][0]:
            self.form += f", header on line {head[start - 1][0]}"

        units = [unit_named(as_name(cell)) for cell in rows[start]] if start < len(rows) and not numeric[start] else []
        if set(units) & {*METRES, *SECONDS}:  # a row of units below the header
            units += [""] * len(headings)
            headings = [
                replace(each, unit=each.unit or unit.strip("-")) for each, unit in zip(headings, units, strict=False)
            ]
            start += 1

        if given := names_in_order(columns):
            if len(given) > len(headings):
                raise InputError(f"{self.option} names {len(given)} columns, but the file has {len(headings)}.")
            given += [heading("")] * (len(headings) - len(given))
            headings = [replace(new, unit=new.unit or old.unit) for new, old in zip(given, headings, strict=True)]
        elif columns:
            headings = with_roles(headings, columns, self.option)
        return headings, start


def _counts_up(cells: Row) -> bool:
    """As the anchors do in the header `time,1,2,3,4`."""
    return len(cells) > 2 and [as_name(cell) for cell in cells] == [str(i + 1) for i in range(len(cells))]
