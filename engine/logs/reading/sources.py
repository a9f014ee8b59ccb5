"""A file's bytes, as rows of cells. A new file form starts here."""

import csv
import io
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from charset_normalizer import from_bytes

from engine.errors import InputError
from engine.logs.reading.options import MAX_BYTES, MAX_ROWS, quote
from engine.logs.reading.workbooks import sheets

HEAD = 200  # rows that decide how a file is read
MAX_LINE = 50_000

# The first that fits is taken: a few names are too little text to guess from, and a log's files must agree.
_ENCODINGS = ["ascii", "utf_8", "utf_16", "cp1252", "gb18030", "cp932", "cp949", "cp1251"]
_SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
_QORVO_LES = re.compile(r"([0-9A-Fa-f]{4})\[([^][,]*),([^][,]*),([^][,]*)\]=(\S*)")
_QORVO_LEC = re.compile(r"\bAN\d+,([0-9A-Fa-f]{4}),([^,]*),([^,]*),([^,]*),([^,\s]*)")

Row = Sequence[Any]  # text, or a workbook's numbers and dates
NumberedRows = Iterator[tuple[int, Row]]
FileLike = str | os.PathLike[str] | tuple[str, bytes]


class Source(NamedTuple):
    name: str
    content: bytes

    @classmethod
    def of(cls, file: FileLike) -> "Source":
        """From a path, or from a name and its bytes."""
        if not isinstance(file, tuple):
            try:
                with Path(file).open("rb") as stream:
                    # In pieces, since one read sets aside all the memory that it asks for.
                    pieces = islice(iter(partial(stream.read, 10**6), b""), MAX_BYTES // 10**6 + 1)
                    file = (os.fspath(file), b"".join(pieces))
            except OSError as error:
                raise InputError(f"{file}: {error.strerror}.") from None
        if len(file[1]) > MAX_BYTES:
            raise InputError(f"{file[0]}: a file may hold at most {MAX_BYTES // 10**6} MB. Split the log.")
        return cls(*file)


class Grid(NamedTuple):
    form: str  # for the notes
    separator: str  # empty in a workbook
    rows: NumberedRows


def open_grid(content: bytes, sheet: str | None, familiarity: Callable[[Row], int]) -> Grid:
    """Of the sheets or the separators, the one that gives the most familiar header, then the most even rows."""

    def merit(head: Sequence[Row]) -> tuple[int, int]:
        widths = Counter(len(row) for row in head if len(row) > 1)
        return max(map(familiarity, head), default=0), max(widths.values(), default=0)

    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError("this is an old or password-protected Office file. Save it as .xlsx or CSV.")
    if content.startswith(b"PK\x03\x04"):
        found = {name: (list(islice(rows, HEAD)), rows) for name, rows in sheets(content)}
        name = _choose_sheet({name: merit(head) for name, (head, _) in found.items()}, sheet)
        return Grid(f"sheet {quote(name)}", "", enumerate(chain(*found[name]), 1))

    lines = _lines(content)
    start = list(islice(lines, HEAD))
    for form, pattern in [("Qorvo les lines", _QORVO_LES), ("Qorvo lec lines", _QORVO_LEC)]:
        if any(map(pattern.search, start)):
            return Grid(form, ",", _qorvo_rows(chain(start, lines), pattern))
    merits = {mark: merit(list(_split(start, mark, strict=False))) for mark in _SEPARATORS}
    spaces = merits.pop(" ")  # mostly they only pad the cells, or part the words of a title
    familiar, even = max(merits.values())
    if spaces[1] >= 2 * even or (spaces[0] > familiar and spaces[1] > even):
        merits[" "] = spaces
    separator = max(merits, key=lambda mark: merits[mark])
    rows = enumerate(_split(chain(start, lines), separator, strict=True), 1)
    return Grid(f"separated by {_SEPARATORS[separator]}", separator, rows)


def _choose_sheet(merits: dict[str, tuple[int, int]], wanted: str | None) -> str:
    if wanted in merits:
        return wanted
    if not merits:
        raise InputError("the workbook has no sheets.")
    best = max(merits, key=lambda name: merits[name])
    alike = [name for name in merits if merits[name][0] == merits[best][0] > 1]
    if len(alike) > 1:
        raise InputError(f"the sheets {', '.join(map(quote, alike))} look alike. Choose one with --sheet NAME.")
    return best


def _lines(content: bytes) -> Iterator[str]:
    if max(content.count(b"\n"), content.count(b"\r")) > MAX_ROWS + HEAD:
        raise InputError(f"a file may hold at most {MAX_ROWS:,} lines. Split the log.")
    fitting = [match.encoding for match in from_bytes(content, cp_isolation=_ENCODINGS, threshold=1.0)]
    if not fitting:
        raise InputError("this is neither text nor an .xlsx workbook.")
    stream = io.TextIOWrapper(io.BytesIO(content), min(fitting, key=_ENCODINGS.index), errors="replace")
    while line := stream.readline(MAX_LINE):
        if len(line) == MAX_LINE:
            raise InputError(f"a line is longer than {MAX_LINE:,} characters, so this is not a table.")
        yield line.replace("\0", "").lstrip("\ufeff")


def _split(lines: Iterable[str], separator: str, strict: bool) -> Iterator[Row]:
    if separator == " ":
        lines = (" ".join(line.split()) for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    done = 0
    try:
        for row in reader:
            done = reader.line_num
            yield row
    except csv.Error:
        if strict:
            raise InputError(f"line {done + 1} has a quotation mark that is misplaced or never closed.") from None


def _qorvo_rows(lines: Iterable[str], pattern: re.Pattern[str]) -> NumberedRows:
    """A DWM1001's shell prints a fix per line, and the fix takes that line's number."""
    yield 0, ["fix", "anchor", "anchor x", "anchor y", "anchor z", "range (m)"]
    for number, line in enumerate(lines, 1):
        entries = pattern.findall(line)
        for entry in entries:
            yield number, [str(number), *entry]
        if not entries:
            yield number, [line]
