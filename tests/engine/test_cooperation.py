import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from engine import Scenario, bcrb, locate, simulate
from engine.noise import estimator_rng

SCENE = Scenario.load("cooperative")
ALONE = SCENE.replace(nodes=[])


def rmse(scene, method):
    rng, errors = estimator_rng(), []
    for trial in range(150):
        ranges, truth = simulate(scene, trial)
        errors.append(locate(ranges, scene.assumptions, method, rng=rng).position - truth.position)
    return np.sqrt(np.square(errors).sum(axis=1).mean())


def test_nodes_follow_the_anchors_and_leave_their_ranges_alone():
    (ranges, truth), (alone, alone_truth) = simulate(SCENE), simulate(ALONE)
    assert ranges.counts.tolist() == [0, 0, 0, 0, 0, 10, 0, 0, 10, 10, 10]
    assert_array_equal(ranges.values[:10], alone.values)
    assert_array_equal(ranges.anchors[:8], alone.anchors)
    assert_array_equal(truth.anchors[:8], alone_truth.anchors)
    assert locate(alone, ALONE.assumptions, "ls").status == "too-few-anchors"


@pytest.mark.parametrize("method", ["vbl", "bayes"])
def test_neighbours_cut_the_error_but_not_below_the_bound(method):
    assert bcrb(SCENE) < rmse(SCENE, method) < 0.45 * rmse(ALONE, method)


@pytest.mark.parametrize("change", [{"reach": 200}, {"nlos_per": "link"}], ids=str)
def test_exchanged_covariances_match_the_exchanged_errors(change):
    scene, squares = SCENE.replace(**change), []
    for trial in range(150):
        ranges, truth = simulate(scene, trial)
        errors = (ranges.anchors - truth.anchors)[8:]
        squares.append(np.einsum("ni,nij,nj->n", errors, np.linalg.inv(ranges.covariances[8:]), errors))
    assert np.mean(squares) == pytest.approx(2, abs=0.4)


def test_regions_hold_the_target_when_the_error_means_are_unknown():
    scene, held = SCENE.replace(channel_draw="prior"), []
    for trial in range(150):
        ranges, truth = simulate(scene, trial)
        held.append(locate(ranges, scene.assumptions).region.contains(truth.position, 0.9))
    assert np.mean(held) == pytest.approx(0.9, abs=0.06)


def test_a_node_that_hears_only_the_target_knows_only_its_prior():
    ranges, truth = simulate(SCENE.replace(nodes=[{"name": "N", "x": -5, "y": 1, "variance": 9}], reach=20))
    assert_array_equal(ranges.anchors[-1], [-5, 1])
    assert_allclose(ranges.covariances[-1], 9 * np.eye(2))
    assert (truth.anchors[-1] != [-5, 1]).all()


def test_a_node_that_hears_only_nodes_learns_from_them():
    nodes = [*SCENE.nodes, {"name": "N4", "x": -10, "y": 10, "variance": 400}]
    ranges, _ = simulate(SCENE.replace(nodes=nodes, reach=122))
    assert np.trace(ranges.covariances[-1]) < 400
