import numpy as np
import pytest
from numpy.testing import assert_allclose

from engine import Scenario, bcrb
from engine.bounds import bound_covariance
from engine.posterior.link_density import link_information

PAPER = Scenario.load("vbl-paper")
HALL = Scenario.load("uwb-hall")
COOPERATIVE = Scenario.load("cooperative")


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"u": 0}, 6.400), ({}, 7.276), ({"u": 100}, 8.922), ({"u": 200}, 10.101),
        ({"nlos_ratio": 0.2}, 6.831), ({"nlos_ratio": 0.8}, 8.985), ({"k": 5}, 8.738), ({"k": 50}, 5.156),
    ],
    ids=str,
)  # fmt: skip
def test_it_agrees_with_an_independent_implementation(change, expected):
    assert bcrb(PAPER.replace(**change)) == pytest.approx(expected, rel=2e-4)


def sampled_bound(scene, samples=60_000):
    """(57) for every unknown at once, with the expectation taken by sampling."""
    points = [scene.target, *scene.nodes, *scene.anchors]
    centres = np.array([[point.x, point.y, point.z] for point in points])
    variances = np.array([getattr(point, "variance", scene.u) for point in points], dtype=float)
    noise = np.random.default_rng(0).standard_normal((samples, len(points), 3))
    places = centres + noise * np.sqrt(variances)[:, None] * [1, 1, 0]
    precisions = 1 / np.array([scene.los_std, scene.nlos_std]) ** 2
    information = np.diag([*np.repeat(1 / variances, 2), *scene.mean_strength * precisions])
    for a in range(1 + len(scene.nodes)):
        for b in range(a + 1, len(points)):
            if np.hypot(*(centres[a] - centres[b])[:2]) > (scene.reach or np.inf):
                continue
            offsets = places[:, a] - places[:, b]
            direction = offsets[:, :2] / np.linalg.norm(offsets, axis=1)[:, None]
            gradient = np.column_stack([direction, -direction, np.ones(samples)])
            weights = scene.k * precisions * [1 - scene.nlos_ratio, scene.nlos_ratio]
            if scene.nlos_per == "link":
                weights = [link_information(scene.los_std / scene.k**0.5, scene.nlos_ratio, scene.nlos_mean), 0]
                gradient[:, -1] = 0
            for mean, weight in zip((-2, -1), weights, strict=True):
                unknowns = [2 * a, 2 * a + 1, 2 * b, 2 * b + 1, mean]
                information[np.ix_(unknowns, unknowns)] += weight * gradient.T @ gradient / samples
    return np.linalg.inv(information)[:2, :2]


@pytest.mark.parametrize(
    "scene",
    [
        PAPER.replace(target={"x": -120, "y": -100}),
        PAPER.replace(target={"x": -112, "y": -95, "z": -8}, nlos_ratio=0),
        PAPER.replace(target={"x": 400, "y": 300, "variance": 1e4}),
        COOPERATIVE,
        COOPERATIVE.replace(reach=200, mean_strength=5),
        COOPERATIVE.replace(reach=600, nlos_per="link"),
    ],
    ids=["on an anchor", "under an anchor", "outside", "nodes", "nodes hear each other", "nodes, per link"],
)
def test_it_is_the_inverse_of_the_whole_information_matrix(scene):
    expected = sampled_bound(scene)
    assert_allclose(bound_covariance(scene), expected, atol=0.006 * np.trace(expected))


def test_hearing_nothing_leaves_the_prior():
    for nlos_per in ("range", "link"):
        assert_allclose(bound_covariance(PAPER.replace(reach=1, nlos_per=nlos_per)), 100 * np.eye(2))


def test_clear_links_give_the_gaussian_bound():
    anchors = [{"x": x, "y": y} for x, y in [(1e4, 0), (0, 1e4), (-1e4, 0), (0, -1e4)]]
    scene = PAPER.replace(anchors=anchors, nlos_per="link", nlos_ratio=0)
    assert_allclose(bound_covariance(scene), np.eye(2) / (1 / 100 + 2 / (400 / 10 + 25)), atol=1e-3)


def test_a_wall_blocks_a_link_for_the_part_of_the_prior_behind_it():
    scene = HALL.replace(anchors=[{"x": 1000, "y": 0}], target={"variance": 1}, u=0, k=1)
    in_the_open, walled = (link_information(0.08, share, 0.8) for share in (0.15, 1.0))
    for top, behind in [(-50, 0), (0, 0.5), (50, 1)]:
        bound = bound_covariance(scene.replace(walls=[[10, -100, 10, top]]))
        assert 1 / bound[0, 0] == pytest.approx(1 + (1 - behind) * in_the_open + behind * walled, rel=0.02)


def test_walls_that_cut_no_link_change_nothing():
    scene = COOPERATIVE.replace(nlos_per="link", reach=200)
    assert bcrb(scene.replace(walls=[[900, 0, 900, 1]])) == pytest.approx(bcrb(scene), rel=0.01)


@pytest.mark.parametrize("u", [1e4, 1e8, 1e12])
def test_exact_ranges_to_lost_anchors_do_not_round_away_the_prior(u):
    assert 0 < bcrb(PAPER.replace(u=u, los_std=1e-4, k=5000)) <= 200**0.5
