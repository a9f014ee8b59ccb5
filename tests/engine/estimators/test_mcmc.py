from dataclasses import replace

import numpy as np
import pytest

from engine import Ranges, Scenario, locate, simulate
from engine.estimators.mcmc import mcmc
from tests.engine.estimators.exact_posterior import KNOWN_CHANNEL, assert_agrees, from_the_priors, on_a_grid

PAPER = Scenario.load("vbl-paper")
GRIDS = {
    "paper": {"k": 3},
    "needles": {"k": 1, "los_std": 3, "target.variance": 4000, "seed": 3},
    "mirror": {"anchors": [{"x": x, "y": x % 3} for x in (-100, -20, 50, 120)], "k": 2, "target.variance": 4000},
    "ring": {"anchors": [{"x": 30, "y": 0, "z": 20}], "k": 4, "los_std": 4, "target.variance": 2000},
}
both_models = pytest.mark.parametrize("nlos_per", ["range", "link"])


def long_chain(ranges, scene):
    return mcmc(ranges, scene.assumptions, scene, np.random.default_rng(1), samples=30_000)


@both_models
@pytest.mark.parametrize("case", GRIDS)
def test_it_matches_a_dense_grid_where_the_channel_is_known(case, nlos_per):
    scene = PAPER.replace(**GRIDS[case], **KNOWN_CHANNEL, u=0, nlos_per=nlos_per)
    ranges, _ = simulate(scene)
    assert_agrees(long_chain(ranges, scene), on_a_grid(ranges, scene), tolerance=0.04)


@both_models
@pytest.mark.parametrize("los_std", [8, 20])
def test_it_matches_brute_force_on_the_whole_model_among_tilted_raised_anchors(los_std, nlos_per):
    scene = PAPER.replace(
        nlos_per=nlos_per, los_std=los_std, nlos_mean=30, nlos_std=25, mean_strength=1, los_strength=6, ratio_strength=3
    ).replace(**{"target.variance": 900})
    ranges = Ranges.of([[10, 0], [-60, 30], [20, -50]], [[14, 22], [70], [95, 58]], heights=[0, 25, 5])
    ranges = replace(ranges, covariances=np.array([[[400.0, 150], [150, 100]], [[50, 0], [0, 900]], [[200, 200]] * 2]))
    assert_agrees(long_chain(ranges, scene), from_the_priors(ranges, scene), tolerance=0.04)


@both_models
def test_an_anchor_without_ranges_changes_nothing(nlos_per):
    scene = PAPER.replace(nlos_per=nlos_per, reach=175)
    ranges, _ = simulate(scene)
    heard = ranges.counts > 0
    without = Ranges.of(ranges.anchors[heard], ranges.values.reshape(-1, scene.k), u=scene.u)
    estimate = long_chain(ranges, scene)
    np.testing.assert_allclose(estimate.position, long_chain(without, scene).position, atol=0.4)
    np.testing.assert_allclose(estimate.link_nlos[~heard], scene.nlos_ratio, atol=0.1)


@both_models
def test_absurd_ranges_end_in_an_answer_or_a_sentence(nlos_per):
    scene = PAPER.replace(nlos_per=nlos_per)
    ranges, _ = simulate(scene)
    for size in (1e12, -1e20, 1e300):
        estimate = locate(replace(ranges, values=ranges.values * size), scene.assumptions, "mcmc")
        assert np.isfinite(estimate.position).all() if estimate.solved else estimate.message.endswith(".")


def test_a_range_that_an_anchors_thin_ellipse_cannot_give_still_has_an_answer():
    scene = PAPER.replace(**KNOWN_CHANNEL, los_std=1, nlos_ratio=0, **{"target.variance": 1})
    ranges = replace(Ranges.of([[100, 0]], [[70] * 10]), covariances=np.array([[[0.0, 0], [0, 3000]]]))
    estimate = locate(ranges, scene.assumptions, "mcmc")
    assert estimate.solved
    assert estimate.region.contains([0, 0], 0.9)
