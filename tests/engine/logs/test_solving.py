from dataclasses import replace

import numpy as np
import pytest

from engine import InputError, Scenario
from engine.logs.results import describe_solution
from engine.logs.solving import LOG_METHODS, locate_log
from tests.engine.logs.simulated import HALL, ROOM, log_of, simulate_log


def one_fix(anchors, ranges):
    return locate_log(log_of(anchors, np.array(ranges, dtype=float).reshape(1, len(anchors), -1)))


def errors_of(solution, truth):
    return np.hypot(*(solution.positions - truth).T)


@pytest.mark.parametrize(
    ("anchors", "ranges", "place"),
    [
        ([(0, 0), (12, 0), (-6, -3)], [10, 10, 16.2788], (6, 8)),
        (ROOM, [-0.05, 6, 8, 10], (0, 0)),
        (ROOM, [4.9] * 4, (3, 4)),
        (ROOM, [[5.0] * 10] * 4, (3, 4)),
        (ROOM, [5, 5, 5, 655.35], (3, 4)),
    ],
)
def test_hard_fixes(anchors, ranges, place):
    solution = one_fix(anchors, ranges)
    assert errors_of(solution, place)[0] < 0.3
    assert solution.areas[0] > 0


def test_collinear_anchors_give_both_places():
    solution = one_fix([(0, 0), (3, 0), (6, 0)], [5, 4, 5])
    assert solution.statuses[0] == "ambiguous"
    assert np.abs(solution.positions[0]) == pytest.approx([3, 4], abs=0.2)
    assert solution.second_positions[0] == pytest.approx(solution.positions[0] * [1, -1], abs=0.05)


def test_a_long_log_does_not_pick_a_side_of_collinear_anchors():
    truth = np.random.default_rng(0).uniform((0, 4), (20, 8), (150, 2))
    log, _ = simulate_log(np.array([(0, 0), (7, 0), (14, 0), (20, 0.0)]), truth=truth, share=0.05)
    assert np.mean(locate_log(log).statuses == "ambiguous") > 0.95


def test_the_long_link_is_flagged():
    solution = one_fix([*ROOM, (3, 0), (3, 8)], [5, 5, 5, 5, 4, 9])
    assert errors_of(solution, (3, 4))[0] < 0.3
    assert solution.link_nlos.round().tolist() == [0, 0, 0, 0, 0, 1]


def test_bad_fixes_do_not_stop_a_log():
    log, truth = simulate_log(ROOM, fixes=60, share=0)
    ranges = log.values.reshape(60, 4, 1).copy()
    ranges[:5, :, 0] = [[np.nan] * 4, [5, 5, np.nan, np.nan], [0] * 4, [1e300] * 4, [-1e9, 5, 1e9, 0]]
    solution = locate_log(log_of(ROOM, ranges))
    assert solution.statuses[:2].tolist() == ["too-few-anchors"] * 2
    assert not solution.estimate(0).solved
    assert np.isfinite(solution.positions[2:]).all()
    assert errors_of(solution, truth)[5:].max() < 0.4


def test_a_log_with_no_solvable_fix_has_no_site():
    solution = one_fix(ROOM, [5, 5, np.nan, np.nan])
    assert (solution.statuses[0], solution.site, solution.scenario_settings()) == ("too-few-anchors", None, {})


def test_row_order_anchor_order_and_a_shift_change_nothing():
    log, _ = simulate_log(fixes=130, repeats=3, noise=0.05)
    rng, shift = np.random.default_rng(0), np.array([512_345.678, 5_432_109.876])
    rows, anchors, fixes = (rng.permutation(count) for count in (len(log.values), 8, 130))
    shuffled = replace(
        log,
        anchors=log.anchors[anchors] + shift,
        anchor_index=anchors.argsort()[log.anchor_index[rows]],
        fix_index=fixes[log.fix_index[rows]],
        values=log.values[rows],
    )
    first, second = locate_log(log), locate_log(shuffled)
    assert second.positions[fixes] - shift == pytest.approx(first.positions, abs=1e-6)
    assert second.areas[fixes] == pytest.approx(first.areas, rel=1e-6)


def test_one_fix_in_full_agrees_with_the_table():
    log, truth = simulate_log(fixes=30)
    solution = locate_log(log.without_anchor("A2"))
    estimate = solution.estimate(7)
    assert estimate.position == pytest.approx(solution.positions[7])
    assert np.isnan(estimate.link_nlos).tolist() == [anchor == 2 for anchor in range(8)]
    assert estimate.region.level_at(truth[7]) == solution.levels_at(truth)[7]
    x, y = np.vstack(estimate.region.outline(0.9)).T
    assert abs(x[:-1] @ y[1:] - x[1:] @ y[:-1]) / 2 == pytest.approx(solution.areas[7], rel=0.15)


@pytest.mark.parametrize("method", LOG_METHODS)
def test_every_method_runs(method):
    heights, reports = np.full(8, 4.0), []
    log, truth = simulate_log(fixes=20, share=0.05, heights=heights, height=1.0, repeats=2, noise=0.03)
    solution = locate_log(log, method, height=1.0, progress=reports.append)
    assert np.median(errors_of(solution, truth)) < 0.3
    assert reports == sorted(reports) and reports[-1] == 1


def test_the_site_makes_a_scenario():
    log, _ = simulate_log(fixes=100, std=0.1, repeats=8, noise=0.05)
    scene = Scenario.of({"anchors": [{"x": x, "y": y} for x, y in HALL], **locate_log(log).scenario_settings()})
    assert scene.k == 8
    assert (scene.los_std, scene.u**0.5, scene.nlos_ratio) == pytest.approx((0.05, 0.1, 0.2), rel=0.25)


@pytest.mark.parametrize("factor", [1000, 0.001])
def test_ranges_in_another_unit_are_refused(factor):
    log, _ = simulate_log(fixes=60)
    with pytest.raises(InputError, match="--unit"):
        locate_log(replace(log, values=factor * log.values))


@pytest.mark.parametrize(
    ("arguments", "cause"), [({"method": "pso-perfect"}, "Choose"), ({"height": np.nan}, "--height")]
)
def test_bad_arguments_are_named(arguments, cause):
    with pytest.raises(InputError, match=cause):
        locate_log(simulate_log(fixes=1)[0], **arguments)


@pytest.mark.parametrize("method", ["bayes", "ls"])
def test_a_height_in_centimetres_is_named(method):
    with pytest.raises(InputError, match="--height 150 puts the tag"):
        locate_log(log_of(ROOM, np.full((1, 4, 1), 5.0)), method, height=150)


@pytest.mark.parametrize(("method", "reason"), [("mm", "on one line"), ("tau", "seven ranges")])
def test_a_fix_with_no_position_is_explained(method, reason):
    log = log_of([(0, 0), (3, 0), (6, 0)], np.array([[[5.0], [4], [5]]]))
    assert reason in " ".join(describe_solution(log, locate_log(log, method)))
