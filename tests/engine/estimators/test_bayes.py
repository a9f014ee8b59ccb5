from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from engine import Assumptions, Channel, Ranges, Scenario, locate, simulate
from engine.estimators.mcmc import mcmc
from engine.regions import Ellipse
from tests.benchmarks.calibration import LEVELS, built_in_scene, random_scene, score
from tests.engine.estimators.exact_posterior import KNOWN_CHANNEL, assert_agrees, on_a_grid

PAPER = Scenario.load("vbl-paper")


@pytest.mark.parametrize("trial", range(3))
def test_its_ellipse_matches_a_dense_grid(trial):
    scene = PAPER.replace(**KNOWN_CHANNEL, u=0)
    ranges, _ = simulate(scene, trial)
    estimate = locate(ranges, scene.assumptions)
    assert isinstance(estimate.region, Ellipse)
    assert_agrees(estimate, on_a_grid(ranges, scene, lines=120), tolerance=0.02)


@pytest.mark.parametrize("changes", [{}, {"u": 200}, {"nlos_ratio": 0}, {"nlos_mean": 1, "seed": 1}])
def test_its_ellipse_matches_a_long_chain(changes):
    scene = PAPER.replace(**changes)
    ranges, _ = simulate(scene)
    ours = locate(ranges, scene.assumptions)
    exact = mcmc(ranges, scene.assumptions, scene, np.random.default_rng(0), 20_000)
    assert isinstance(ours.region, Ellipse)
    assert_agrees(ours, (exact.samples, exact.weights, exact.link_nlos), tolerance=0.05)
    assert_allclose(ours.anchors, exact.anchors, atol=0.1 * scene.u**0.5)


def test_it_recovers_a_channel_whose_blocked_ranges_are_the_shorter():
    scene = PAPER.replace(k=200, los_mean=200)
    ranges, truth = simulate(scene)
    estimate = locate(ranges, PAPER.replace(mean_strength=0.01).assumptions)
    assert_allclose(estimate.channel.means, [200, 120], atol=8)
    assert_allclose(estimate.channel.stds, [20, 60], rtol=0.1)
    assert_allclose(estimate.channel.shares, [0.6, 0.4], atol=0.05)
    assert np.mean((estimate.range_nlos > 0.5) == truth.labels.nlos) > 0.85


def test_it_moves_a_misplaced_anchor_towards_its_true_place():
    places = 100 * np.array([[np.cos(angle), np.sin(angle)] for angle in np.arange(12) * np.pi / 6])
    ranges = Ranges.of(places, [[106.0] * 50] + [[100.0] * 50] * 11, u=25)
    estimate = locate(ranges, Assumptions(Channel(los_std=6, nlos_ratio=0)))
    assert 103 < estimate.anchors[0, 0] < 106
    assert not estimate.range_nlos.any()


@pytest.mark.parametrize("method", ["bayes", "mcmc"])
@pytest.mark.parametrize("nlos_per", ["range", "link"])
def test_two_places_that_fit_are_both_reported_and_never_averaged(method, nlos_per):
    anchors = np.array([[-100, 0], [-30, 0], [40, 0], [120, 0]])
    ranges = Ranges.of(anchors, np.hypot(*(anchors - [10, 60]).T)[:, None] + np.linspace(-1, 1, 10))
    estimate = locate(ranges, Assumptions(Channel(los_std=1, nlos_ratio=0.1, nlos_per=nlos_per)), method)
    assert estimate.status == "ambiguous"
    places = sorted([estimate.position, estimate.second_position], key=lambda place: place[1])
    assert_allclose(places, [[10, -60], [10, 60]], atol=2)
    assert all(estimate.region.contains(place, 0.9) for place in ([10, -60], [10, 60]))
    assert not estimate.region.contains([10, 0], 0.99)


def test_anchors_without_ranges_change_nothing_however_unsure_they_are():
    ranges, _ = simulate(PAPER)
    links = [[], *ranges.values.reshape(-1, PAPER.k), *[[]] * 9]
    crowded = Ranges.of([[7, 7], *ranges.anchors, *[[9, 9]] * 9], links, u=[1e4] + [PAPER.u] * 5 + [1e4] * 9)
    alone, estimate = locate(ranges, PAPER.assumptions), locate(crowded, PAPER.assumptions)
    assert isinstance(estimate.region, Ellipse)
    assert_allclose(estimate.position, alone.position)
    assert_allclose(estimate.anchors, [[7, 7], *alone.anchors, *[[9, 9]] * 9])
    assert_allclose(estimate.link_nlos, [0.4, *alone.link_nlos, *[0.4] * 9])


def test_it_needs_three_anchors_or_a_prior():
    ranges = Ranges.of([[0, 0], [50, 0], [0, 50]], [[30], [40], []])
    assert locate(ranges, Assumptions()).status == "too-few-anchors"
    assert locate(ranges, PAPER.assumptions).solved


def test_without_a_prior_it_finds_a_target_far_outside_the_anchors():
    scene = PAPER.replace(los_std=0.5, nlos_std=20, u=0, k=30, **{"target.x": 900, "target.y": -700})
    ranges, truth = simulate(scene)
    estimate = locate(ranges, replace(scene.assumptions, prior=None))
    assert estimate.region.contains(truth.position, 0.99)
    assert np.linalg.norm(estimate.position - truth.position) < 5


@pytest.mark.parametrize(
    ("scene", "trials"),
    [
        (built_in_scene("vbl-paper", "range"), 3000),
        (built_in_scene("rspb-paper", "range"), 1500),
        (built_in_scene("uwb-hall", "link"), 1000),
        (random_scene(3, "range"), 400),
        (random_scene(22, "range"), 400),
        (random_scene(13, "link"), 400),
    ],
    ids=lambda each: f"{each.name}, per {each.nlos_per}" if isinstance(each, Scenario) else "",
)
def test_regions_hold_the_truth_as_often_as_they_say_at_the_exact_error(scene, trials):
    result = score(scene, trials, paired=100)
    assert result.failures == 0
    assert (abs(result.coverage - LEVELS) < 3 * np.sqrt(LEVELS * (1 - LEVELS) / trials) + 0.003).all()
    assert result.excess.share < 0.02 + 2 * result.excess.error
