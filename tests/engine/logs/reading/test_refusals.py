"""What is ambiguous, faulty or too large stops with its cause."""

import io
import tracemalloc
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine import InputError
from engine.logs import read_log, read_truth
from engine.logs.reading.options import MAX_ROWS

CLEAN = "fix,anchor,range\n1,A1,5\n1,A2,5\n1,A3,5\n1,A4,5\n"
ROOM = "anchor,x,y\nA1,0,0\nA2,6,0\nA3,0,8\nA4,6,8\n"
MOVING = "".join(
    f"{i},A{k + 1},{np.hypot(i - x, i - y):.2f}\n"
    for i in range(7)
    for k, (x, y) in enumerate([(0, 0), (6, 0), (0, 8), (6, 8)])
)


@pytest.mark.parametrize(
    ("ranges", "anchors", "cause"),
    [
        (CLEAN.replace(",5", ",5000"), ROOM, "--unit mm"),
        (CLEAN.replace(",5", ",500"), ROOM, "--unit cm"),
        (CLEAN, ROOM.replace("6", "6000").replace("8", "8000"), "--anchor-unit mm"),
        (CLEAN.replace("range", "range (mm)"), ROOM, "multiplied by 1000"),
        (
            CLEAN.replace("A4,5", "A4,7").replace("A1,5", "A1,3"),
            "anchor,x,y\nA1,52,4\nA2,52.00005,4\nA3,52,4.0001\nA4,52.00005,4.0001",
            "lat and lon",
        ),
        (CLEAN.replace("range", "rtt (ns)"), ROOM, "not in a unit of length"),
        (CLEAN + "1,A5,4\n", ROOM, "'A5'.*--ignore"),
        ("fix,A1,A2,A3,A5\n1,5,5,5,5", ROOM, "'A5'.*--ignore"),
        ("fix,A1 range,A2 range,A3 range,B range\n1,5,5,5,5", ROOM, "'B'.*--ignore"),
        ("fix,anchor,range\n1,0,5\n1,1,5\n1,2,5\n1,3,5", ROOM, "ranges to '0'"),
        (CLEAN.replace("A", "B"), ROOM, "ranges to 'B1'"),
        (CLEAN.replace("A", ""), ROOM + "B1,3,3", "ranges to '1'"),
        ("anchor,x,y,range\n1,6,0,5\n2,0,8,5\n3,6,8,5", ROOM, "by its position, it is 'A2'"),
        (CLEAN.replace(",5", ',"5,000"'), ROOM, "line 2 has '5,000' under 'range'.*--decimal"),
        ("fix;anchor;range (mm)\n1;A1;5.000\n1;A2;5.001", ROOM, "--decimal"),
        (CLEAN.replace(",5", ",5,25"), ROOM, "line 2 has more cells"),
        (CLEAN, ROOM + "A2,6,1\n", "lines 3 and 6 put anchor 'A2' in different places"),
        (CLEAN, ROOM.replace("6,8", "6,"), "line 5 gives anchor 'A4' no y"),
        (CLEAN, ROOM.replace("6,8", "6,ca. 8"), "line 5 has 'ca. 8' under 'y'"),
        (CLEAN, "anchor,lat,lon\nA1,120,4", "not a usable coordinate"),
        (CLEAN, ROOM.partition("\n")[2], "--anchor-columns"),
        (CLEAN, None, "--anchors"),
        ("X,Y,A1 RTT(mm),A2 RTT(mm),A3 RTT(mm)\n0,0,5000,5000,5000", None, "--anchors"),
        ("fix,anchor,range,x,y\n1,A1,5,3,4\n1,A2,5,3,4\n1,A3,5,3,4", None, "the tag's coordinates"),
        (CLEAN.partition("\n")[2], ROOM, "no header.*--columns"),
        ("1,1,5\n1,2,5\n1,3,5\n", ROOM.replace("A", ""), "no header.*--columns"),
        ("fix,anchor,dist,raw_range\n1,A1,5,5.2", ROOM, "could each be the range"),
        ("Messung,anchor,range\n" + MOVING, ROOM, "as if the tag moved.*'Messung'"),
        ("fix,range\n1,5", ROOM, "no column for the anchor"),
        (CLEAN.replace("1,A2", '1,"A2'), ROOM, "line 3 has a quotation mark"),
        (CLEAN.replace(",5", ",far"), ROOM, "not a number"),
        (CLEAN.replace(",5", ",-"), ROOM, "No usable range"),
        ("time,anchor,range\nnoon,A1,5", ROOM, "not a time"),
        ("fix,anchor,range\n", ROOM, "no rows"),
        ("", ROOM, "empty"),
        (b"PK\x03\x04 not really", ROOM, "damaged"),
        (b"\xd0\xcf\x11\xe0", ROOM, "Save it as .xlsx"),
        (b"1\n" * (MAX_ROWS + 1000), ROOM, "at most 3,000,000 lines"),
        ("a," * 100_000, ROOM, "line is longer"),
        ("a," * 3000, ROOM, "at most 2,000 columns"),
        (CLEAN, "anchor,x,y\n" + "".join(f"A{i},{i},0\n" for i in range(501)), "at most 500 anchors"),
    ],
    ids=lambda value: str(value)[:25],
)
def test_the_cause_is_named(read, ranges, anchors, cause):
    with pytest.raises(InputError, match=cause):
        read(ranges, anchors=anchors)


@pytest.mark.parametrize(
    "options",
    [
        {"unit": "yard"},
        {"decimal": ";"},
        {"gap": -1},
        {"columns": "a,b,c,d"},
        {"columns": "range=z"},
        {"columns": "size=1"},
        {"ignore": ["Z"]},
    ],
)
def test_a_bad_option_is_named(read, options):
    with pytest.raises(InputError, match=f"--{next(iter(options))}"):
        read(CLEAN, **options)


def test_a_distant_tag_is_accepted_and_its_centimetres_are_not(read):
    cluster = np.array([[0, 0], [2, 0], [0, 2], [2, 2]])
    rng = np.random.default_rng(0)
    tags = 50 * np.exp(1j * rng.uniform(0, 6, 20))
    ranges = np.abs(tags[:, None] - cluster @ [1, 1j]) + rng.normal(0, 0.1, (20, 4))
    anchors = ROOM.replace("6", "2").replace("8", "2")

    def text(scale):
        return "A1,A2,A3,A4\n" + "\n".join(",".join(map(str, row)) for row in ranges * scale)

    assert np.median(read(text(1), anchors=anchors).values) == pytest.approx(50, abs=1)
    with pytest.raises(InputError, match="--unit cm"):
        read(text(100), anchors=anchors)


def test_one_file_in_another_unit_is_named(read):
    with pytest.raises(InputError, match=r"ranges1\.csv.*multiplied by 0\.001"):
        read("fix,anchor,range\n" + MOVING, CLEAN.replace("\n1,", "\n99,").replace(",5", ",5000"))


def rewritten(book, part, change):
    stream = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(book)) as old, zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, True, 1) as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if name.endswith(part) else old.read(name))
    return stream.getvalue()


@pytest.mark.parametrize(
    "change",
    [
        lambda xml: xml + b" " * 251_000_000,
        lambda xml: xml.replace(b'r="C2"', b'r="XFD1048576"'),
        lambda xml: xml.replace(
            b"</sheetData>", b"<row/>" * 20_000 + b"<row>" + b"<c/>" * 16_000 + b"</row></sheetData>"
        ),
    ],
    ids=["unpacks too far", "one far cell", "unnumbered cells"],
)
def test_a_small_workbook_cannot_fill_the_memory(read, workbook, change):
    book = rewritten(workbook(Data=[["fix", "anchor", "range"], [1, "A1", 5]]), "sheet1.xml", change)
    with pytest.raises(InputError, match="a workbook may unpack"):
        read(book)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"absent\.csv: No such file"):
        read_log(tmp_path / "absent.csv")


SEEDS = [
    CLEAN,
    ROOM,
    "time;A1 (mm);A2 (mm);A3 (mm)\n12:00:01,5;5000;5001;-\n12:00:02;5000;5001;4999\n",
    "date,time,tag,id,lat,lon,dist\n1/2/2024,1:00 PM,T,1,52,4,5\n1/2/2024,1:01 PM,T,2,52.0001,4,7\n",
    "1A2B[0.00,8.00,2.50]=5.49 022E[6.00,0.00,2.50]=5.50\n",
    "fix,x,y\n1,3,4\n",
]
PIECES = [
    *',;\t "\n\r\0#-.:=[(',
    "",
    "1e999",
    "1e308",
    "nan",
    "1,234",
    "fix",
    "time",
    "x",
    "A1",
    "range",
    "Total",
    "٣",
    "²",
]


@st.composite
def damaged(draw):
    text = draw(st.sampled_from(SEEDS))
    for _ in range(draw(st.integers(0, 4))):
        at = draw(st.integers(0, len(text)))
        text = text[:at] + draw(st.sampled_from(PIECES)) + text[at + draw(st.integers(0, 6)) :]
    return text.encode()


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(damaged() | st.binary(max_size=40), st.none() | st.just(ROOM.encode()) | damaged(), damaged())
def test_no_file_ends_in_a_traceback(read, ranges, anchors, truth):
    try:
        log = read(ranges, anchors=anchors)
        assert np.isfinite(log.values).all() and len(log.values) == len(log.fix_index) == len(log.anchor_index) > 0
        assert read_truth(("truth.csv", truth), log).positions.shape == (len(log.fix_names), 2)
    except InputError as error:
        assert len(str(error)) > 20


def test_a_small_file_takes_little_memory(tmp_path):
    path = tmp_path / "log.csv"
    path.write_text("anchor,x,y,range\nA,0,0,5\nB,6,0,5\nC,0,8,5\n")
    tracemalloc.start()
    try:
        read_log(path)
        assert tracemalloc.get_traced_memory()[1] < 50e6
    finally:
        tracemalloc.stop()
