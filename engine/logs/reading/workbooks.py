"""The sheets of an .xlsx workbook, unpacked only once they are known to be of a bearable size."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum

from engine.errors import InputError
from engine.logs.reading.options import MAX_BYTES

MAX_SHEET_CELLS = 12_000_000  # of all sheets, counted from A1 to the furthest cell

_COLUMN = re.compile(rb"""r\s*=\s*["']([A-Za-z]+)\d""")
_ROW = re.compile(rb"""r\s*=\s*["'][A-Za-z]*(\d+)""")


def sheets(content: bytes) -> list[tuple[str, Iterator[list[Any]]]]:
    """Each sheet's name and rows."""
    try:
        book = CalamineWorkbook.from_filelike(_checked(content))
        names = [each.name for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
        found = [book.get_sheet_by_name(name, load_merged_cells=False) for name in names]
    except InputError:
        raise
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError):
        raise InputError("this is a damaged workbook, or some other zip file. Save it as .xlsx or CSV.") from None
    return [(sheet.name, sheet.iter_rows()) for sheet in found if sheet.start is not None]


def _checked(content: bytes) -> io.BytesIO:
    """A copy of the parts that were measured: a zip can understate its sizes, and the parser would not notice."""
    too_big = InputError(
        f"a workbook may unpack to {MAX_BYTES // 10**6} MB and span {MAX_SHEET_CELLS:,} cells. Save the log as CSV."
    )
    copy = io.BytesIO()
    cells = shared_cells = longest_shared = 0
    with zipfile.ZipFile(io.BytesIO(content)) as packed, zipfile.ZipFile(copy, "w") as plain:
        if "xl/workbook.xml" not in packed.namelist():
            raise zipfile.BadZipFile
        parts = {part.filename: part for part in packed.infolist() if part.filename.endswith((".xml", ".rels"))}
        if sum(part.file_size for part in parts.values()) > MAX_BYTES or len(parts) > 10_000:
            raise too_big
        for name, part in parts.items():
            if part.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise zipfile.BadZipFile
            with packed.open(part) as stream:
                xml = stream.read(part.file_size)
            if b"sheetData" in xml:
                cells += _extent(xml)
                shared_cells += xml.count(b'"s"') + xml.count(b"'s'")
            elif name.lower().endswith("sharedstrings.xml"):
                longest_shared = max(map(len, re.split(rb"</(?:\w+:)?si>", xml)))
            if cells > MAX_SHEET_CELLS or shared_cells * longest_shared > 8 * MAX_BYTES:
                raise too_big
            plain.writestr(name, xml)
    copy.seek(0)
    return copy


def _extent(xml: bytes) -> int:
    """The parser lays a sheet out densely, so one cell far down and to the right costs as much as all before it."""
    rows = xml.split(b"row>")
    numbered = max((int(match[1][:12]) for match in _ROW.finditer(xml)), default=0)
    height = max(numbered, xml.count(b"<row") + xml.count(b":row"))
    last = max(set(_COLUMN.findall(xml)), key=lambda letters: (len(letters), letters.upper()), default=b"")
    width = sum((letter - 64) * 26**place for place, letter in enumerate(last.upper()[:8][::-1]))
    unnumbered = max(row.count(b"<c") + row.count(b":c") for row in rows[1:] or rows)
    return height * max(width, unnumbered)
