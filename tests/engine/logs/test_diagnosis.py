from dataclasses import replace

import numpy as np
import pytest

from engine.logs import read_log
from engine.logs.diagnosis import diagnose
from engine.logs.solving import locate_log
from tests.engine.logs.simulated import HALL, ROOM, log_of, simulate_log


def table_of(log, method="bayes"):
    return diagnose(log, locate_log(log, method)).set_index("anchor")


def swapped(log, first, second):
    anchors = log.anchors.copy()
    anchors[[first, second]] = anchors[[second, first]]
    return replace(log, anchors=anchors)


def test_offsets_and_walls_are_not_taken_for_misplacement():
    offsets, shares = np.array([0, 0.5, 0, 0, -0.3, 0, 0, 0]), np.array([0.1] * 7 + [0.7])
    table = table_of(simulate_log(fixes=100, offset=offsets, share=shares)[0])
    assert set(table.verdict) == {"fine"}
    assert table.offset.to_numpy() == pytest.approx(offsets, abs=0.12)
    assert table.blocked.idxmax() == "A7"


def test_a_swap_and_a_misplaced_anchor_are_both_found():
    log = swapped(simulate_log(fixes=100)[0], 0, 2).with_anchor_at("A4", HALL[4] + (1.5, 0))
    table = table_of(log, "ls")
    assert table.verdict.tolist() == ["swapped", "fine", "swapped", "fine", "misplaced", "fine", "fine", "fine"]
    assert table.swapped_with["A0"] == "A2"
    assert table[["x", "y"]].loc[["A0", "A4"]].to_numpy() == pytest.approx(HALL[[0, 4]], abs=0.15)


def test_a_rectangle_cannot_tell_which_pair_is_swapped():
    table = table_of(swapped(simulate_log(ROOM, fixes=100)[0], 0, 1))
    assert set(table.verdict) == {"suspect"}
    assert "A0 and A1" in table.note["A3"] and "A2 and A3" in table.note["A3"]


def test_a_square_admits_the_swap_that_it_hides():
    assert "swap with A3" in table_of(simulate_log(ROOM * (4, 3), fixes=60)[0]).note["A0"]


@pytest.mark.parametrize(
    "log",
    [
        simulate_log(fixes=3)[0],
        simulate_log(ROOM[:3], fixes=60)[0],
        simulate_log(truth=np.tile([12.0, 7.0], (60, 1)))[0],
        log_of(ROOM, np.where(np.eye(4), 5.0, np.nan)[:, :, None]),
    ],
    ids=["few fixes", "three anchors", "one place", "nothing solved"],
)
def test_admits_when_the_log_cannot_tell(log):
    assert set(table_of(log).verdict) == {"cannot tell"}


def test_an_anchor_that_is_switched_off_is_not_heard():
    table = table_of(simulate_log(fixes=30)[0].without_anchor("A1"))
    assert (table.verdict["A1"], table.fixes["A1"], table.verdict["A0"]) == ("not heard", 0, "fine")


def test_progress_is_called_throughout_and_can_stop_the_diagnosis():
    log = swapped(simulate_log(fixes=40)[0], 0, 1)
    solution, calls = locate_log(log), []
    assert diagnose(log, solution, lambda: calls.append(None)).equals(diagnose(log, solution))
    assert len(calls) > len(log.anchors)
    with pytest.raises(StopIteration):
        diagnose(log, solution, iter(calls[1:]).__next__)


@pytest.mark.parametrize(("moved", "shift"), [("R5", (0, 5)), ("R2", (5, 0))])
def test_one_slip_in_a_measured_survey_blames_no_anchor_behind_walls(measured, moved, shift):
    log = read_log(measured / "intel-wifi" / "ranges.csv", measured / "intel-wifi" / "anchors.csv")
    table = table_of(log.with_anchor_at(moved, log.anchors[log.anchor_names.index(moved)] + shift))
    assert set(table.index[table.verdict == "misplaced"]) <= {moved}
    assert table.verdict[moved] != "fine"
