import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from engine import Scenario, simulate

PAPER = Scenario.load("vbl-paper")


def errors_of(scene, trial=0):
    """(M, K) errors and labels."""
    ranges, truth = simulate(scene, trial)
    distances = np.sqrt(((truth.anchors - truth.position) ** 2).sum(axis=1) + ranges.heights**2)
    return ranges.values.reshape(-1, scene.k) - distances[:, None], truth.labels.nlos.reshape(-1, scene.k)


def assert_drawn_from(values, distribution):
    assert stats.kstest(np.ravel(values), distribution.cdf).pvalue > 0.001


def test_the_target_and_the_anchors_come_from_their_priors():
    truths = [simulate(PAPER.replace(target={"x": 7, "y": 7}), trial)[1] for trial in range(400)]
    assert_drawn_from([truth.position for truth in truths], stats.norm(7, 10))
    assert_drawn_from([truth.anchors - PAPER.layout.anchors for truth in truths], stats.norm(0, 5))


def test_each_range_comes_from_the_mixture():
    errors, nlos = errors_of(PAPER.replace(k=2000, **{"target.z": 90}))
    assert nlos.mean() == pytest.approx(0.4, abs=0.015)
    assert_drawn_from(errors[~nlos], stats.norm(0, 20))
    assert_drawn_from(errors[nlos], stats.norm(120, 60))


def test_a_blocked_link_has_one_exponential_excess():
    scene = PAPER.replace(nlos_per="link", los_std=1e-4)
    errors, nlos = map(np.concatenate, zip(*(errors_of(scene, trial) for trial in range(400)), strict=True))
    assert np.ptp(errors, axis=1).max() < 1e-3
    assert (nlos == nlos[:, :1]).all()
    assert_drawn_from(errors[nlos[:, 0], 0], stats.expon(scale=120))


def test_a_wall_blocks_the_links_that_cross_it():
    scene = PAPER.replace(nlos_per="link", nlos_ratio=0, walls=[[-500, -60, 500, -60]])
    assert errors_of(scene)[1][:, 0].tolist() == [True, True, False, False, False]


def test_a_drawn_channel_follows_its_priors():
    scene = PAPER.replace(channel_draw="prior")
    channels = [simulate(scene, trial)[1].labels.channel for trial in range(500)]
    assert_drawn_from([each.shares[1] for each in channels], stats.beta(40, 60))
    assert_drawn_from([each.stds[0] ** -2 for each in channels], stats.gamma(15, scale=2 / (30 * 20**2)))
    assert_drawn_from([(each.means[1] - 120) / each.stds[1] for each in channels], stats.norm(0, 10**0.5))


def test_the_noise_stays_put_while_the_scene_changes():
    errors, _ = errors_of(PAPER)
    assert_allclose(errors_of(PAPER.replace(k=25))[0][:, :10], errors)
    assert_allclose(errors_of(PAPER.replace(anchors=PAPER.anchors[1:]))[0], errors[1:])
    assert_allclose(errors_of(PAPER.replace(target={"x": 55}, u=3))[0], errors)
    assert not np.isclose(errors_of(PAPER.replace(seed=1))[0], errors).any()


def test_estimators_get_the_nominal_anchors_and_only_the_ranges_within_reach():
    ranges, truth = simulate(PAPER.replace(reach=175))
    assert_array_equal(ranges.anchors, PAPER.layout.anchors)
    assert ranges.counts.tolist() == [10, 10, 10, 0, 10]
    assert len(truth.labels.nlos) == len(ranges.values) == 40
