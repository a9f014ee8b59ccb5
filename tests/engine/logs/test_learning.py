from dataclasses import replace

import numpy as np
import pytest

from engine import InputError
from engine.logs.site_model import OFFSET, SHARED, TAG_HEIGHT, tabulate
from engine.logs.solving import locate_log
from engine.posterior.circles import KNOTS, RADIUS, WIDTH
from tests.engine.logs.simulated import HALL, ROOM, log_of, simulate_log

SITES = {
    "hall": {"std": 0.08, "share": 0.2, "excess": 0.8, "offset": 0.0},
    "mostly blocked": {"std": 0.08, "share": 0.6, "excess": 3.0, "offset": 0.1},
    "uncalibrated": {"std": 0.5, "share": 0.2, "excess": 3.0, "offset": -6.0},
    "kilometres": {"anchors": 100 * HALL, "std": 20.0, "share": 0.2, "excess": 200.0, "offset": 30.0},
    "a table top": {"anchors": HALL / 50, "std": 0.002, "share": 0.2, "excess": 0.02, "offset": 0.0},
}


@pytest.mark.parametrize("name", SITES)
def test_the_site_is_recovered_and_its_regions_hold_the_truth(name):
    log, truth = simulate_log(fixes=300, **SITES[name])
    solution, expected = locate_log(log), SITES[name]
    site = solution.site
    assert site.offset == pytest.approx(expected["offset"], abs=expected["std"] / 3)
    assert site.clear_std == pytest.approx(expected["std"], rel=0.15)
    assert site.blocked_share == pytest.approx(expected["share"], abs=0.05)
    assert site.excess_mean == pytest.approx(expected["excess"], rel=0.2)
    assert 0.86 <= np.mean(solution.levels_at(truth) <= 0.9) <= 0.97


def test_each_anchors_offset_is_found_among_heavy_tails():
    offsets = np.random.default_rng(1).normal(0.2, 0.3, 8)
    log, _ = simulate_log(offset=offsets, freedom=3, wild=0.03)
    assert locate_log(log).site.anchor_offsets == pytest.approx(offsets, abs=0.07)


@pytest.mark.parametrize("stretch", [-0.02, 0.03, 0.2])
def test_ranges_that_are_off_by_a_share_of_their_length(stretch):
    log, truth = simulate_log(std=0.05, share=0.1)
    log = replace(log, values=log.values * (1 + stretch))
    solution = locate_log(log)
    assert solution.site.stretch == pytest.approx(stretch, rel=0.1)
    assert np.mean(solution.levels_at(truth) <= 0.9) > 0.85
    for each in (solution, locate_log(log.select(log.fix_index < 40), "mm")):
        assert np.nanmedian(np.hypot(*(each.positions - truth).T)) < 0.1


def test_links_whose_repeats_scatter_more_are_found_to_read_longer():
    rng = np.random.default_rng(0)
    truth = rng.uniform((0, 0), (40, 24), (100, 2))
    echoes = rng.uniform(0.1, 1.0, (100, 8, 1)) * rng.exponential(size=(100, 8, 30))
    solution = locate_log(log_of(HALL, np.linalg.norm(truth[:, None] - HALL, axis=2)[..., None] + echoes))
    assert np.median(np.hypot(*(solution.positions - truth).T)) < 0.06  # 0.13 if the scatter is not used


@pytest.mark.parametrize(("fixes", "logs"), [(1, 50), (5, 10)])
def test_short_logs_that_err_by_a_tenth_get_large_enough_regions(fixes, logs):
    cases = [simulate_log(2 * ROOM, fixes, std=1.0, share=0, seed=seed) for seed in range(logs)]
    assert np.mean([locate_log(log).levels_at(truth) <= 0.9 for log, truth in cases]) >= 0.78


def test_a_tag_at_rest_does_not_average_its_links_errors_away():
    held = []
    for seed in range(8):
        lasting = np.random.default_rng(seed).normal(0, 0.1, 4)
        log, truth = simulate_log(ROOM, truth=np.tile([2.0, 3.0], (30, 1)), std=0.02, share=0, offset=lasting)
        held.append(locate_log(log).levels_at(truth) <= 0.9)
    assert np.mean(held) >= 0.8


def test_an_offset_that_the_geometry_cannot_tell_widens_the_regions():
    truth = np.random.default_rng(1).uniform((10, -10), (40, 10), (200, 2))
    log, _ = simulate_log(ROOM / 4, truth=truth, std=0.02, share=0.05, offset=0.15)
    solution = locate_log(log)
    assert abs(solution.site.offset) < 0.2
    assert np.mean(solution.levels_at(truth) <= 0.9) > 0.85


def test_a_tag_that_rests_is_still_found_when_it_leaves():
    truth = np.vstack([np.tile([12.0, 7.0], (190, 1)), np.random.default_rng(2).uniform(-10, 50, (10, 2))])
    log, _ = simulate_log(truth=truth)
    assert np.hypot(*(locate_log(log).positions - truth).T).max() < 1


@pytest.mark.parametrize(
    ("anchors", "heights", "height"),
    [(HALL, [4.0] * 8, 1.2), (2 * ROOM, [0.2, 1, 2, 0.3], 3.5), (ROOM, [0.0] * 4, 0.0)],
    ids=["below", "above", "level"],
)
def test_the_height_is_learned(anchors, heights, height):
    log, _ = simulate_log(anchors, std=0.05, offset=0.1, heights=np.array(heights), height=height)
    solution = locate_log(log)
    assert solution.height_std < 0.4
    assert solution.height == pytest.approx(height, abs=2 * solution.height_std)


@pytest.mark.parametrize("fixes", [1, 100])
def test_a_height_that_one_place_cannot_tell_is_asked_for(fixes):
    log, _ = simulate_log(ROOM, truth=np.tile([2.0, 3.0], (fixes, 1)), heights=np.full(4, 3.0), height=1.0)
    with pytest.raises(InputError, match="--height"):
        locate_log(log)


@pytest.mark.parametrize("parameter", range(1, 6))
def test_the_terms_are_the_log_likelihoods_derivatives(parameter):
    def likelihood(parameters):
        circles, tables, terms = tabulate(np.zeros((1, 3)), np.array([0]), np.ones(1), np.full(1, 1e-4), parameters)
        return circles[0, RADIUS] + circles[0, WIDTH] * KNOTS[15:48], tables[0, 15:48], terms[0, 15:48]

    parameters = np.zeros(SHARED + 3)
    parameters[:TAG_HEIGHT] = [0.01, -1, -2, -4, -4, -1, 0, 0, 0]
    distances, before, terms = likelihood(parameters)
    parameters[parameter] += 1e-6
    moved, after, _ = likelihood(parameters)
    change = after - before - terms[:, OFFSET] * (moved - distances)  # the knots move with the spread
    assert change / 1e-6 == pytest.approx(terms[:, parameter], abs=1e-3)
