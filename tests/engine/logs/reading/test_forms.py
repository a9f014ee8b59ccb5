"""The same two fixes, as people save them."""

import re

import numpy as np
import pymap3d
import pytest

from engine import InputError
from engine.logs import read_log

RANGES = [[5.0, 5.01, 4.99, 5.02], [2.236, 5.385, 6.083, 7.81]]
EXPECTED = [{f"A{i}": [value] for i, value in enumerate(fix, 1)} for fix in RANGES]
ROWS = [(fix, f"A{i}", value) for fix, values in enumerate(RANGES, 1) for i, value in enumerate(values, 1)]
PLACES = {"A1": "0,0", "A2": "6,0", "A3": "0,8", "A4": "6,8"}


def long(header="fix,anchor,range", row=lambda f, a, r: f"{f},{a},{r}"):
    return "\n".join([header, *(row(*each) for each in ROWS)]) + "\n"


def wide(header, row=lambda f, r: f"{f},{','.join(map(str, r))}"):
    return "\n".join([header, *(row(f, r) for f, r in enumerate(RANGES, 1))]) + "\n"


CLEAN = long()
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
FORMS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", " | "),
    "aligned with spaces": "# " + CLEAN.replace(",", "   "),
    "decimal commas": GERMAN,
    "spaces and decimal commas": GERMAN.replace(";", " "),
    "UTF-16 with no mark": CLEAN.encode("utf-16-le"),
    "exported by ROS": long("%TIME,FIELD.ID,FIELD.DISTANCEFROMTAG"),
    "epoch as a Unix time": long("epoch,anchor,range", lambda f, a, r: f"170000000{f}.0{a[1]},{a},{r}"),
    "quoted decimal commas": long(row=lambda f, a, r: f'{f},{a},"{str(r).replace(".", ",")}"'),
    "three decimals after a comma": long("fix;anchor;range", lambda f, a, r: f"{f};{a};{r:.3f}".replace(".", ",")),
    "thousands commas": long("fix,anchor,range (mm)", lambda f, a, r: f'{f},{a},"{r * 1000:,.1f}"'),
    "Windows": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "Latin title": ("Meßreihe Küche, Halle 3\n\n" + GERMAN).encode("cp1252"),
    "export details": "sep=,\nDate,2024-01-31\nAnchor,A1\nTag height,1.2\n\n" + CLEAN,
    "capitals": long(" FIX , Anchor ID , DISTANCE "),
    "empty rows": "\n,,\n" + CLEAN.replace("\n", "\n\n  \n,,\n"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "code fence": f"```csv\n{CLEAN}```\n",
    "joined with their headers": CLEAN.replace("2,A1", "fix,anchor,range\n2,A1"),
    "totals": CLEAN + "Total,,41.5\n",
    "fix named once": long(row=lambda f, a, r: f"{f if a == 'A1' else ''},{a},{r}"),
    "unit after a stroke": long("fix,anchor,dist_cm", lambda f, a, r: f"{f},{a},{r * 100:.1f}"),
    "unit in camel case": long("fix,bssid,distanceMm,distanceStdDevMm", lambda f, a, r: f"{f},{a},{r * 1000:.0f},90"),
    "units row": long("fix,anchor,range\n,,[mm]", lambda f, a, r: f"{f},{a},{r * 1000:.0f}"),
    "units in cells": long(row=lambda f, a, r: f"{f},{a},{r * 100:.1f} cm"),
    "true range beside it": long("fix,true_range,anchor,measured_range", lambda f, a, r: f"{f},1,{a},{r}"),
    "the tag's x and y beside it": long("fix,anchor,range,x,y", lambda f, a, r: f"{f},{a},{r},{f},2"),
    "lower-case anchors": CLEAN.lower(),
    "numbered anchors": CLEAN.replace("A", ""),
    "wide": wide("fix,A1,A2,A3,A4"),
    "wide with no fix": wide("A1,A2,A3,A4", lambda f, r: ",".join(map(str, r))),
    "wide by time": wide("time,range_A1,range_A2,range_A3,range_A4"),
    "wide by number": wide("t,d1,d2,d3,d4"),
    "wide by bare number": wide("fix,1,2,3,4"),
    "wide among others": wide(
        "X,Y,A1 RTT(mm),A2 RTT(mm),A3 RTT(mm),A4 RTT(mm),A1 RSS(dBm),A1 RTT std(mm),LOS APs",
        lambda f, r: f"{f},0,{','.join(f'{v * 1000:.0f}' for v in r)},-60,80,1;3;4",
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_ranges(read, fixes, form):
    assert fixes(read(FORMS[form])) == EXPECTED


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (long("", lambda f, a, r: f"{r},-70,{a},{f}"), {"columns": "range,-,anchor,fix"}),
        (long("Hall 3", lambda f, a, r: f"{f} {a} {r * 100:.1f} -70"), {"columns": "fix,anchor,range(cm)"}),
        (long("Messung,Anker,Abstand"), {"columns": "fix,anchor,range"}),
        (long("Messung,Anker,Abstand"), {"columns": "range=abstand, anchor=Anker, fix=1"}),
        (long(""), {"columns": "fix=1,anchor=2,range=3"}),
        (wide(""), {"columns": "fix,A1,A2,A3,A4"}),
        (long(row=lambda f, a, r: f"{f},{a},{r * 1000:.0f}"), {"unit": "mm"}),
        (long("fix,anchor,range (m)"), {"unit": "mm"}),
        (long("fix;anchor;range", lambda f, a, r: f"{f};{a};{r:.3f}"), {"unit": "mm", "decimal": ","}),
        (CLEAN + "1,A9,4\n", {"ignore": ["A9"]}),
        (CLEAN + "1,A1,-7\n", {"missing": [-7]}),
    ],
)
def test_options_settle_what_a_file_leaves_open(read, fixes, text, options):
    assert fixes(read(text, **options)) == EXPECTED


def test_anchors_on_every_row(read, fixes):
    log = read(long("fix,anchor,x,y,range", lambda f, a, r: f"{f},{a},{PLACES[a]},{r}"), anchors=None)
    assert fixes(log) == EXPECTED
    assert log.anchors.tolist() == [[0, 0], [6, 0], [0, 8], [6, 8]]
    assert log.heights is None


def test_a_garbled_coordinate_on_one_row_stops_nothing(read, fixes):
    text = long("fix,anchor,x,y,range", lambda f, a, r: f"{f},{a},{PLACES[a]},{r}").replace("2,A2,6", "2,A2,6~")
    assert fixes(read(text, anchors=None)) == EXPECTED


def test_a_legacy_encoding_and_utf_8_agree_on_a_name(read):
    log = read("anchor,range\nKüche,5\nA2,5".encode("cp1252"), anchors="anchor,x,y\nKu\u0308che,0,0\nA2,6,0\nСклад,0,8")
    assert log.anchor_names == ("Küche", "A2", "Склад")
    assert log.anchor_index.tolist() == [0, 1]


def test_anchors_known_only_by_their_positions(read):
    log = read("x,y,range\n0,0,5\n6,0,5\n0,8,5\n", anchors=None)
    assert log.anchor_names == ("(0, 0)", "(6, 0)", "(0, 8)")
    assert len(log.fix_names) == 1


def test_a_file_per_anchor(read, fixes):
    files = [(f"logs/uwb_A{i + 1}.csv", f"fix,range\n1,{RANGES[0][i]}\n2,{RANGES[1][i]}".encode()) for i in range(4)]
    assert fixes(read(*files)) == EXPECTED


def test_two_runs_that_both_count_from_one_stay_apart(read, fixes):
    log = read(CLEAN, CLEAN)
    assert fixes(log) == EXPECTED * 2
    assert log.fix_names[2] == "ranges1.csv/1"


def test_tags_stay_apart(read, fixes):
    log = read(long("fix,tag,anchor,range", lambda f, a, r: f"1,T{f},{a},{r}"))
    assert fixes(log) == EXPECTED
    assert log.fix_names == ("T1/1", "T2/1")


def test_workbook_with_a_notes_sheet_and_numeric_names(read, fixes, workbook):
    table = [["Survey"], [], [None, "Fix", "Anchor", "Range"], *([None, f, int(a[1]), r] for f, a, r in ROWS)]
    log = read(workbook(Notes=[["Exported on Monday"]], Data=table))
    assert fixes(log) == EXPECTED
    assert log.fix_names == ("1", "2")


def test_one_workbook_can_hold_ranges_and_anchors(read, fixes, workbook):
    places = [["anchor", "x", "y"], *([a, *map(float, place.split(","))] for a, place in PLACES.items())]
    book = workbook(Anchors=places, Ranges=[["fix", "anchor", "range"], *ROWS])
    assert fixes(read(book, anchors=book)) == EXPECTED


def test_sheets_that_look_alike_need_a_choice(read, fixes, workbook):
    book = workbook(Mon=[["fix", "anchor", "range"], *ROWS[:4]], Tue=[["fix", "anchor", "range"], *ROWS])
    with pytest.raises(InputError, match="--sheet"):
        read(book)
    assert fixes(read(book, sheet="Tue")) == EXPECTED


@pytest.mark.parametrize(
    "line",
    [
        "1A2B[0.00,8.00,2.50]=5.49 022E[6.00,0.00,2.50]=5.50 1E10[-0.50,0.00,2.50]=5.60 le_us=3387 est[3.0,4.0,1.0,90]",
        "DIST,3,AN0,1A2B,0.00,8.00,2.50,5.49,AN1,022E,6.00,0.00,2.50,5.50,AN2,1E10,-0.50,0.00,2.50,5.60,POS,3,4,1,90",
    ],
)
def test_qorvo_lines(read, fixes, line):
    log = read(f"dwm> les\n{line}\n\n{line}\ndwm> ", anchors=None)
    assert fixes(log) == [{"1A2B": [5.49], "022E": [5.5], "1E10": [5.6]}] * 2
    assert log.anchors.tolist() == [[0, 8], [6, 0], [-0.5, 0]]
    assert log.heights.tolist() == [2.5] * 3


@pytest.mark.parametrize("text", [CLEAN, wide("fix,A1,A2,A3,A4")])
def test_names_that_look_like_numbers_stay_as_typed(read, text):
    names = {"A1": "022E", "A2": "1E10", "A3": "007", "A4": "NA"}
    anchors = "name,x,y\n" + "".join(f"{names[a]},{place}\n" for a, place in PLACES.items())
    log = read(re.sub(r"A\d", lambda match: names[match[0]], text), anchors=anchors)
    assert log.anchor_names == ("022E", "1E10", "007", "NA")
    assert log.values[log.anchor_index == 3].tolist() == [5.02, 7.81]


def test_missing_ranges_are_reported_and_small_ones_kept(read, fixes):
    cells = ["", "-", "NaN", "100000", "655.35", "timeout", "0", "-0.05"]
    log = read(CLEAN + "".join(f"3,A1,{cell}\n" for cell in cells) + "4,A2,\n5,A1,5,6,7\n")
    assert fixes(log) == [*EXPECTED, {"A1": [0, -0.05]}, {}]
    notes = " ".join(log.notes)
    assert "4 ranges: blank (lines 10, 11, 12, 18)" in notes
    assert "2 ranges: failure code 655.35, 100000 (lines 13, 14)" in notes
    assert "not a number, such as 'timeout' (line 15)" in notes
    assert "more cells than columns (line 19)" in notes


def test_a_hundred_metres_is_a_failure_only_where_nothing_else_is_that_far(read):
    assert len(read(CLEAN + "2,A1,100.0\n").values) == 8
    assert len(read("anchor,range\nA1,100\nA2,60\nA3,80", anchors="anchor,x,y\nA1,0,0\nA2,0,80\nA3,60,0").values) == 3


def test_anchors_in_latitude_and_longitude(read):
    corners = np.array([[0, 0], [6, 0], [0, 8], [6, 8]], float)
    lat, lon, _ = pymap3d.enu2geodetic(*corners.T, 0, -33.9, 179.99997, 0)
    log = read(CLEAN, anchors="ID,Longitude,Latitude\n" + "".join(f"A{i + 1},{lon[i]},{lat[i]}\n" for i in range(4)))
    np.testing.assert_allclose(log.anchors, corners, atol=1e-6)
    np.testing.assert_allclose(log.frame.to_degrees(corners), np.c_[lat, lon], atol=1e-10, rtol=0)


def test_anchors_in_millimetres_with_a_repeated_row(read):
    log = read(CLEAN, anchors="anchor;x [mm];y [mm]\nA1;0;0\nA2;6000;0\nA3;0;8000\nA4;6000;8000\nA1;0;0\n")
    assert log.anchors.tolist() == [[0, 0], [6, 0], [0, 8], [6, 8]]


def test_published_wide_file(measured, fixes):
    log = read_log(measured / "feng-wifi/as-published.csv", measured / "feng-wifi/anchors.csv")
    [fix] = fixes(log)
    assert {name: values[0] for name, values in fix.items()} == {
        "AP1": 2.791, "AP2": 6.513, "AP3": 9.123, "AP4": 11.541, "AP5": 17.269,
    }  # fmt: skip


def test_published_headerless_file(measured, fixes):
    folder = measured / "intel-wifi"
    log = read_log(folder / "as-published.csv", folder / "anchors.csv", columns="time,-,-,-,range,x,y,z,anchor")
    clean = read_log(folder / "ranges.csv", folder / "anchors.csv")
    assert [len(fix) for fix in fixes(log)] == [8, 4, 7, 6, 5, 4, 6]
    assert fixes(log)[0] == {name: pytest.approx(values, abs=1e-4) for name, values in fixes(clean)[0].items()}
    assert "'10' as 'R10'" in " ".join(log.notes)


def test_published_file_of_one_anchor(measured, fixes):
    log = read_log(measured / "hanyang-uwb/as-published.csv", measured / "hanyang-uwb/anchors.csv")
    assert fixes(log)[:3] == [{"A12": [6.128733]}, {"A12": [6.128733]}, {"A12": [6.122479]}]


@pytest.mark.parametrize("header", ["rangingTimestampMillis,macAddress,distanceMm", "time_ms,device_id,distance_mm"])
def test_a_phones_names_and_addresses_in_another_case(read, fixes, header):
    rows = "".join(f"{start + i},aa:0{i},5000\n" for start in (1000, 2000) for i in range(3))
    log = read(f"{header}\n{rows}", anchors="bssid,x,y\nAA:00,0,0\nAA:01,6,0\nAA:02,0,8")
    assert fixes(log) == [{"AA:00": [5], "AA:01": [5], "AA:02": [5]}] * 2
    assert log.periods[1] == pytest.approx([2, 2.002])
