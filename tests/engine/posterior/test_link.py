import numpy as np
import pytest
from scipy import stats

from engine import Assumptions, Channel, Prior, Ranges, Scenario, simulate
from engine.posterior.link import link_posterior

CHANNEL = Channel(nlos_per="link", los_std=0.1, los_strength=1e9, nlos_mean=1.0, nlos_ratio=0.4)
SQUARE = [(0, 0), (6, 0), (0, 8), (6, 8)]
WIDE = Prior(np.array([2.0, 1.0]), np.array([[25.0, 8.0], [8.0, 16.0]]))
CASES = {
    "shoulders": (SQUARE, [5.0, 5.4, 6.5, 4.95], 2.0, None),
    "beside an anchor": (SQUARE, [0.05, 6.0, 8.3, 10.0], 0.0, None),
    "arc": ([(0, 0), (0.3, 0), (0, 0.3)], [8.0, 7.8, 7.8], 0.0, WIDE),
    "ring": ([(0, 0)], [4.0], 0.0, WIDE),
    "islands": ([(-3, 0), (0, 0.05), (3, 0)], [5.0, 4.0, 5.0], 0.0, WIDE),
}


def dense_posterior(anchors, values, height, prior):
    """Grid points, their masses, and each link's probability of being blocked."""
    line = np.arange(-11, 11, 0.04)
    points = np.stack(np.meshgrid(line, line), axis=-1).reshape(-1, 2)
    errors = values - np.sqrt(((points[:, None] - anchors) ** 2).sum(axis=2) + height**2)
    blocked = 0.4 * stats.exponnorm.pdf(errors, 10, scale=0.1)
    links = 0.6 * stats.norm.pdf(errors, scale=0.1) + blocked + 1e-100
    masses = links.prod(axis=1) * (stats.multivariate_normal.pdf(points, prior.mean, prior.covariance) if prior else 1)
    masses /= masses.sum()
    return points, masses, masses @ (blocked / links)


@pytest.mark.parametrize("case", CASES)
def test_matches_a_dense_grid(case):
    anchors, flat, height, prior = CASES[case]
    values = np.hypot(flat, height)
    estimate = link_posterior(Ranges.of(anchors, values, heights=height), Assumptions(CHANNEL, prior))
    points, masses, link_nlos = dense_posterior(np.array(anchors), values, height, prior)

    spread = np.sqrt(np.trace(np.cov(points.T, aweights=masses)))
    assert np.hypot(*(estimate.weights @ estimate.samples - masses @ points)) < 0.05 * spread
    assert estimate.link_nlos == pytest.approx(link_nlos, abs=0.03)
    order = np.argsort(-masses)
    for level in (0.5, 0.9, 0.99):
        inside = np.searchsorted(masses[order].cumsum(), level)
        assert estimate.region.area(level) == pytest.approx(inside * 0.04**2, rel=0.15)
        assert estimate.region.level_at(points[order[inside]]) == pytest.approx(level, abs=0.08 * (1 - level) + 0.004)


@pytest.mark.parametrize("case", CASES)
def test_outlines_are_closed_and_follow_their_level(case):
    anchors, values, _, prior = CASES[case]
    region = link_posterior(Ranges.of(anchors, values), Assumptions(CHANNEL, prior)).region
    rings = region.outline(0.9)
    assert all((ring[0] == ring[-1]).all() for ring in rings)
    assert len(rings) == 2 or case not in ("ring", "islands")
    levels = [region.level_at(point) for point in np.vstack(rings)[::5]]
    assert np.quantile(levels, [0.05, 0.95]) == pytest.approx(0.9, abs=0.03)


def test_mirror_places_are_both_reported():
    estimate = link_posterior(Ranges.of([(0, 0), (3, 0), (6, 0)], [5, 4, 5]), Assumptions(CHANNEL))
    places = sorted([estimate.position, estimate.second_position], key=lambda place: place[1])
    assert estimate.status == "ambiguous"
    assert np.array(places) == pytest.approx(np.array([(3, -4), (3, 4)]), abs=0.3)


def test_finds_a_needle_in_a_wide_prior_far_from_the_origin():
    shift = np.array([5e5, 5e6])
    anchors = 100.0 * np.array(SQUARE)
    values = np.hypot(*(anchors - (123, 456)).T) + np.array([0, 0, 0, 30])
    channel = Channel(nlos_per="link", los_std=0.002, nlos_mean=20)
    estimate = link_posterior(Ranges.of(anchors + shift, values), Assumptions(channel, Prior(shift, 1e8 * np.eye(2))))
    assert estimate.position - shift == pytest.approx([123, 456], abs=0.02)
    assert estimate.link_nlos.round().tolist() == [0, 0, 0, 1]


def test_an_anchors_error_counts_along_its_line_of_sight():
    def variance_in_x(covariance):
        ranges = Ranges.of([(-50, 0), (0, 50), (0, -50)], [50, 50, 50])
        ranges.covariances[0] = covariance
        channel = CHANNEL.model_copy(update={"nlos_ratio": 0})
        return link_posterior(ranges, Assumptions(channel, Prior(np.zeros(2), np.eye(2)))).covariance[0, 0]

    assert variance_in_x(np.diag([0.09, 0])) == pytest.approx(1 / (1 / 0.1 + 1), rel=0.15)
    assert variance_in_x(np.diag([0, 0.09])) < 0.02


@pytest.mark.parametrize("changes", [{}, {"k": 1, "nlos_ratio": 0.5, "target.variance": 200}])
def test_regions_are_calibrated(changes):
    scene = Scenario.load("uwb-hall").replace(walls=(), channel_draw="prior", **changes)
    draws = (simulate(scene, trial) for trial in range(1500))
    levels = np.array([link_posterior(r, scene.assumptions).region.level_at(truth.position) for r, truth in draws])
    for level, tolerance in ((0.5, 0.04), (0.9, 0.025), (0.99, 0.01)):
        assert np.mean(levels <= level) == pytest.approx(level, abs=tolerance)


def test_survives_walls_when_no_link_is_assumed_blocked():
    scene = Scenario.load("uwb-hall").replace(nlos_ratio=0, **{"target.variance": 30})
    draws = (simulate(scene, trial) for trial in range(200))
    errors = [np.hypot(*(link_posterior(r, scene.assumptions).position - truth.position)) for r, truth in draws]
    assert np.quantile(errors, 0.9) < 0.2


@pytest.mark.parametrize(
    ("anchors", "values", "status"),
    [
        (SQUARE, [[], [], [], []], "too-few-anchors"),
        ([(1, 1)] * 3, [5, 5, 5], "too-few-anchors"),
        (SQUARE, [5, 5, [], []], "ambiguous"),
        (SQUARE, [-0.05, 6, 8, 10], "ok"),
        (SQUARE, [1e300, 1e300, 5, 5], "failed"),
    ],
)
def test_degenerate_fixes_get_a_status(anchors, values, status):
    estimate = link_posterior(Ranges.of(anchors, values), Assumptions(CHANNEL))
    assert estimate.status == status
    assert np.isfinite(estimate.position).all() == estimate.solved
