import io

import numpy as np
import openpyxl
import pytest

from engine.logs import read_log

ROOM = "anchor,x,y\nA1,0,0\nA2,6,0\nA3,0,8\nA4,6,8\n"


@pytest.fixture(scope="session")
def read():
    """Read texts or bytes as files of ranges, by default to four anchors in the corners of a 6 m × 8 m room."""

    def as_file(name, content):
        return (
            content if isinstance(content, tuple) else (name, content.encode() if isinstance(content, str) else content)
        )

    def run(*ranges, anchors=ROOM, **options):
        files = [as_file(f"ranges{i}.csv", content) for i, content in enumerate(ranges)]
        return read_log(files, None if anchors is None else as_file("anchors.csv", anchors), **options)

    return run


@pytest.fixture(scope="session")
def fixes():
    """A log as a list with, for each fix, each anchor's ranges."""

    def run(log):
        found = [{} for _ in log.fix_names]
        for fix, anchor, value in zip(log.fix_index, log.anchor_index, np.round(log.values, 6).tolist(), strict=True):
            found[fix].setdefault(log.anchor_names[anchor], []).append(value)
        return found

    return run


@pytest.fixture(scope="session")
def workbook():
    def run(**sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        stream = io.BytesIO()
        book.save(stream)
        return stream.getvalue()

    return run
