"""From files to the table of fixes, as the command and the page go."""

import numpy as np
import pymap3d
import pytest

from engine.logs import anchor_table, fix_table, link_table, locate_log, read_log, read_truth, score
from engine.logs.results import describe_anchors, describe_score, describe_solution
from engine.logs.sample import MISPLACED, TAG_HEIGHT, sample_files

ROOM = [(0, 0), (6, 0), (0, 8), (6, 8)]


def log_of(anchors, fixes, axes="x,y"):
    """Each fix has, for each anchor, a range or a list of them."""
    places = "".join(f"A{i},{x},{y}\n" for i, (x, y) in enumerate(anchors, 1))
    rows = "".join(
        f"{fix},A{i},{value}\n"
        for fix, ranges in enumerate(fixes, 1)
        for i, link in enumerate(ranges, 1)
        for value in np.atleast_1d(link)
    )
    return read_log(("r.csv", f"fix,anchor,range\n{rows}".encode()), ("a.csv", f"anchor,{axes}\n{places}".encode()))


def only_fix(anchors, ranges, axes="x,y"):
    log = log_of(anchors, [ranges], axes)
    return fix_table(log, locate_log(log)).iloc[0]


def near(row, point, columns=("x", "y")):
    return np.hypot(*(row[list(columns)].to_numpy(float) - point)) <= 0.3


@pytest.mark.parametrize(
    ("anchors", "ranges", "answer"),
    [
        ([(0, 0), (12, 0), (-6, -3)], [10, 10, 16.2788], (6, 8)),
        (ROOM, [-0.05, 6, 8, 10], (0, 0)),
        (ROOM, [4.9] * 4, (3, 4)),
        (ROOM, [["5.00"] * 10] * 4, (3, 4)),
        ([*ROOM, (3, 0), (3, 8)], [5, 5, 5, 5, 4, 9], (3, 4)),
    ],
    ids=["a near mirror", "a negative range", "no point fits", "identical repeats", "one blocked link"],
)
def test_hard_fixes(anchors, ranges, answer):
    row = only_fix(anchors, ranges)
    assert row["status"] in ("ok", "ambiguous")
    assert near(row, answer)
    assert row["area"] > 0


def test_collinear_anchors_give_both_places():
    row = only_fix([(0, 0), (3, 0), (6, 0)], [5, 4, 5])
    side = np.sign(row["y"])
    assert row["status"] == "ambiguous"
    assert near(row, (3, 4 * side)) and near(row, (3, -4 * side), ("x2", "y2"))


def test_two_ranges_are_never_called_ok():
    row = only_fix(ROOM, [5, 5, "", "-"])
    assert row["status"] == "too-few-anchors" or (row["status"] == "ambiguous" and np.isfinite(row["x2"]))


def test_the_blocked_link_is_flagged():
    log = log_of([*ROOM, (3, 0), (3, 8)], [[5, 5, 5, 5, 4, 9]])
    solution = locate_log(log)
    links = link_table(log, solution)
    assert (links["blocked"] > 0.5).tolist() == [False] * 5 + [True]
    assert links["residual"].iloc[-1] == pytest.approx(5, abs=0.3)
    assert "'A6' in fix '1'" in describe_solution(log, solution)[-1]


def test_bad_fixes_do_not_stop_a_log_and_are_counted():
    log = log_of(ROOM, [[5, 5, 5, 5], ["", "", "", ""], [5, "-", "-", "-"], [900, 0, 3, 70_000], [5, 5, 5, 5]])
    solution = locate_log(log)
    scored = score(solution, read_truth(("t.csv", b"x,y\n3,4"), log))
    table = fix_table(log, solution, scored)
    assert table["status"][[0, 1, 2, 4]].tolist() == ["ok", "too-few-anchors", "too-few-anchors", "ok"]
    assert near(table.iloc[4], (3, 4))
    assert table["inside"].isna().tolist()[:3] == [False, True, True]
    assert scored.unsolved >= 2 and "had no position" in describe_score(scored)


def test_latitude_and_longitude_are_answered_in_kind():
    lat, lon, _ = pymap3d.enu2geodetic(*np.array([*ROOM, (3, 4)], float).T, 0, 52.4, 4.9, 0)
    row = only_fix(list(zip(lat[:4], lon[:4], strict=True)), [5] * 4, "lat,lon")
    assert (row["lat"], row["lon"]) == pytest.approx((lat[4], lon[4]), abs=1e-6)


def test_the_sample_is_located_and_scored():
    files = sample_files()
    log = read_log(files["ranges"], files["anchors"])
    truth = read_truth(files["truth"], log)
    solution = locate_log(log, height=TAG_HEIGHT)
    scored, plain = score(solution, truth), score(locate_log(log, "ls", TAG_HEIGHT), truth)
    errors = np.linalg.norm(solution.positions - truth.positions, axis=1)
    assert (scored.rmse, scored.median) == pytest.approx((np.sqrt(np.mean(errors**2)), np.median(errors)))
    assert scored.median < plain.median / 2
    assert scored.coverage(0.9) == fix_table(log, solution, scored)["inside"].mean() > 0.75
    tally, finding = describe_anchors(anchor_table(log, solution))
    assert "7 fine, 1 misplaced" in tally and MISPLACED in finding
