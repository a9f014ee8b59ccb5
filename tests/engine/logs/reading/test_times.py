"""Fixes found from a time column, and the truth matched to them."""

from datetime import UTC, datetime, timedelta, timezone

import numpy as np
import pytest

from engine import InputError
from engine.logs import read_truth
from engine.logs.reading.bursts import find_bursts

START = datetime(2024, 1, 31, 23, 59, 58, tzinfo=UTC)
STAMPS = [
    (0.5 * fix + 0.012 * anchor, anchor + 1) for fix in range(9) for anchor in range(4) if (fix, anchor) != (3, 0)
]
SIZES = [4, 4, 4, 3, 4, 4, 4, 4, 4]


def moment(seconds):
    return START + timedelta(seconds=seconds)


CLOCKS = {
    "seconds": lambda t: f"{t:.3f}",
    "decimal comma": lambda t: f"{t + 10:.3f}".replace(".", ","),
    "milliseconds": lambda t: f"{t * 1000:.0f}",
    "Unix": lambda t: f"{START.timestamp() + t:.3f}",
    "Unix nanoseconds": lambda t: f"{int(START.timestamp()) * 10**9 + round(t * 1e9)}",
    "ISO": lambda t: moment(t).isoformat(),
    "ISO with changing zones": lambda t: moment(t).astimezone(timezone(timedelta(hours=5.5 * (t > 1)))).isoformat(),
    "day first": lambda t: moment(t).strftime("%d.%m.%Y %H:%M:%S,%f"),
    "month first": lambda t: moment(t).strftime("%m/%d/%Y %I:%M:%S.%f %p"),
    "clock past midnight": lambda t: moment(t).strftime("%H:%M:%S.%f"),
    "stopwatch": lambda t: f"{int(t + 58) // 60}:{(t + 58) % 60:06.3f}",
}


def timed(clock, stamps=STAMPS):
    return "time;anchor;range\n" + "".join(f"{clock(t)};A{anchor};5\n" for t, anchor in stamps)


@pytest.mark.parametrize("clock", CLOCKS)
def test_bursts_are_found_on_any_clock(read, clock):
    log = read(timed(CLOCKS[clock]))
    assert np.bincount(log.fix_index).tolist() == SIZES
    assert log.fix_names[1] == CLOCKS[clock](0.5)
    assert np.diff(log.periods[:3, 0]) == pytest.approx(500 if clock == "milliseconds" else 0.5)


def test_dates_in_a_workbook_and_in_a_column_of_their_own(read, workbook):
    rows = [[moment(t).replace(tzinfo=None), f"A{anchor}", 5] for t, anchor in STAMPS]
    together = workbook(Log=[["Timestamp", "anchor", "range"], *rows])
    apart = workbook(Log=[["Date", "Time", "anchor", "range"], *([t.date(), t.time(), *rest] for t, *rest in rows)])
    for book in (together, apart):
        assert np.bincount(read(book).fix_index).tolist() == SIZES


def test_files_are_merged_by_time(read):
    files = [
        timed(CLOCKS["Unix nanoseconds"], [each for each in STAMPS if each[1] == anchor]) for anchor in (3, 1, 4, 2)
    ]
    assert np.bincount(read(*files).fix_index).tolist() == SIZES


def test_two_runs_on_one_clock_stay_apart(read):
    assert np.bincount(read(*[timed(CLOCKS["seconds"])] * 2).fix_index).tolist() == SIZES * 2


def test_the_pause_can_be_given(read):
    assert len(read(timed(CLOCKS["seconds"]), gap=1).fix_names) == 1


def stream(fixes, order, step, period, jitter=0.0, loss=0.0):
    rng = np.random.default_rng(0)
    fix, slot = np.divmod(np.arange(fixes * len(order)), len(order))
    starts = np.cumsum(period * (1 + jitter * rng.exponential(size=fixes)))
    kept = rng.random(len(fix)) >= loss
    return (starts[fix] + step * slot)[kept], np.array(order)[slot][kept], fix[kept]


@pytest.mark.parametrize(
    "case",
    [
        stream(200, range(4), 0, 1, jitter=5),
        stream(200, range(10), 0.015, 0.6, jitter=1, loss=0.3),
        stream(200, range(4), 0.001, 0.1, loss=0.1),
        stream(200, range(4), 0.128, 0.512),
        stream(20, [0, 1, 2, 3] * 10, 0.01, 5),
        stream(20, [0, 1, 2, 3] * 10, 0, 1),
        stream(20, np.repeat(range(4), 5), 0.01, 0.2),
        stream(2, range(3), 0.01, 1),
        stream(1, range(5), 0.01, 1),
    ],
    ids=["one stamp", "Wi-Fi", "UWB", "no pauses", "repeated rounds", "coarse clock", "runs", "two fixes", "one fix"],
)
def test_the_fixes_of_a_stream_are_recovered(case):
    times, anchors, fix = case
    assert (find_bursts(times, anchors)[0].cumsum() - 1).tolist() == fix.tolist()


def test_a_long_walk_between_breaks_is_not_one_fix():
    times, anchors, fix = stream(400, range(4), 0.1, 0.4)
    assert (find_bursts(times + 3600 * (fix >= 200), anchors)[0].cumsum() - 1).tolist() == fix.tolist()


def test_truth_by_time_is_interpolated_and_never_extrapolated(read):
    log = read(timed(CLOCKS["Unix nanoseconds"]))
    truth = "time,x,y\n" + "".join(f"{moment(t).isoformat()},{t},{2 * t}\n" for t in (-0.2, 1.3, 2.7))
    survey = read_truth(("truth.csv", truth.encode()), log)
    np.testing.assert_allclose(survey.positions[:3], [[t, 2 * t] for t in (0.018, 0.518, 1.018)], atol=1e-5)
    assert np.isnan(survey.positions[6:]).all()
    assert "no truth for 3 fixes" in survey.notes[1]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("fix,x,y\n02,1,2\n01,3,4\n09,5,6", [[3, 4], [1, 2]]),
        ("Name;X (cm);Y (cm)\n1;300;400\n2;;", [[3, 4], [np.nan, np.nan]]),
        ("x,y\n3,4\n1,2", [[3, 4], [1, 2]]),
        ("x,y\n3,4", [[3, 4], [3, 4]]),
        ("fix,x,y\n1,3,4\n1,3,5", "lines 2 and 3 put fix '1' in different places"),
        ("fix,x,y\nb,3,4", "no row matches"),
        ("x,y\n1,1\n2,2\n3,3", "3 positions for 2 fixes"),
        ("fix,lat,lon\n1,52,4", "latitude and longitude"),
    ],
)
def test_truth_by_name_or_in_order(read, text, expected):
    log = read("fix,A1,A2,A3\n01,5,5,5\n02,2.24,5.39,6.08")
    if isinstance(expected, str):
        with pytest.raises(InputError, match=expected):
            read_truth(("truth.csv", text.encode()), log)
    else:
        np.testing.assert_array_equal(read_truth(("truth.csv", text.encode()), log).positions, expected)


def test_the_truth_can_come_from_the_file_of_ranges(read):
    rows = "".join(f"0.0{i},{i},{x},{y},5,3,4\n" for i, (x, y) in enumerate([(0, 0), (6, 0), (0, 8)]))
    file = ("log.csv", f"time,anchor,anchor_x,anchor_y,range,true_x,true_y\n{rows}".encode())
    assert read_truth(file, read(file, anchors=None)).positions.tolist() == [[3, 4]]
