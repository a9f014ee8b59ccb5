import numpy as np
import pytest
from scipy import stats

from engine import Scenario, simulate
from engine.posterior.mcmc_anchors import exact_weight
from engine.posterior.mcmc_draws import log_gamma_draw, normal, stream_from
from engine.posterior.mcmc_summary import Draws, summarise_chain
from engine.posterior.range_model import distance_moments, pose

SCENE = Scenario.load("vbl-paper").replace(u=0, los_std=0.1)
PROBLEM = pose(simulate(SCENE)[0], SCENE.assumptions)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_normal_draws(rng):
    stream = stream_from(rng)
    assert stats.kstest([normal(stream) for _ in range(20_000)], "norm").pvalue > 0.01


@pytest.mark.parametrize("shape", [0.05, 1.0, 17.5, 1e9])
def test_gamma_draws(shape, rng):
    stream = stream_from(rng)
    assert stats.kstest([log_gamma_draw(stream, shape) for _ in range(20_000)], stats.loggamma(shape).cdf).pvalue > 0.01


@pytest.mark.parametrize("distance", [0.0, 3.0, 40.0])
@pytest.mark.parametrize("offset", [-1.0, 0.0, 2.0])
def test_weights_turn_a_gaussian_distance_into_rices(distance, offset, rng):
    links, stream = np.array([[distance, 0, 0, 4.0, 0, 4]]), stream_from(rng)
    mean, variance = distance_moments(links, 0, 0.0, 0.0)
    std = variance**0.5
    wanted = stats.rice.pdf(mean + std * offset, distance / 2, scale=2) * std / stats.norm.pdf(offset)
    weights = [exact_weight(stream, links, 0, 0.0, 0.0, offset) for _ in range(5000)]
    assert np.mean(weights) == pytest.approx(wanted, rel=0.08)


def summarise(samples):
    return summarise_chain(PROBLEM, lambda count: Draws(samples, np.ones(len(samples)), {}), len(samples))


def test_a_gaussian_clouds_region_has_the_ellipses_area_and_its_outline_encloses_that(rng):
    region = summarise(rng.normal([5, 5], [1, 4], (5000, 2))).region
    [(x, y)] = (ring.T for ring in region.outline(0.9))
    assert region.area(0.9) == pytest.approx(4 * np.pi * stats.chi2.ppf(0.9, 2), rel=0.06)
    assert abs(x[:-1] @ y[1:] - x[1:] @ y[:-1]) / 2 == pytest.approx(region.area(0.9), rel=0.08)
    assert region.level_at([x[0], y[0]]) == pytest.approx(0.9, abs=0.01)


def test_an_arc_is_one_place_and_its_region_follows_it(rng):
    angles, radii = rng.normal(0, 0.5, 1000), rng.normal(100, 2, 1000)
    estimate = summarise(np.column_stack([radii * np.cos(angles), radii * np.sin(angles)]))
    assert estimate.status == "ok"
    assert estimate.region.area(0.9) < 2 * (100 * 0.5 * 2) * np.pi * stats.chi2.ppf(0.9, 2)
    assert not estimate.region.contains([80, 0], 0.9)


@pytest.mark.parametrize(("share", "status"), [(0.1, "ok"), (0.3, "ambiguous")])
def test_a_second_island_never_draws_the_position_off_the_first(share, status, rng):
    estimate = summarise(rng.normal(0, 1, (1000, 2)) + (rng.random((1000, 1)) < share) * [100, 0])
    assert estimate.status == status
    assert np.linalg.norm(estimate.position) < 0.2
    assert len(estimate.region.outline(0.97)) == 2


def summarise_fresh(draw):
    """From as many samples as are asked for, 500 at first."""
    return summarise_chain(PROBLEM, lambda count: Draws(draw(count), np.ones(count), {}), 500)


@pytest.mark.parametrize(("valley", "status"), [(1.3, "ok"), (2.7, "ambiguous")])
def test_a_valley_near_the_threshold_is_judged_the_same_every_time(valley, status, rng):
    half_gap = (2 * (valley + np.log(2))) ** 0.5

    def two_humps_on_an_arc(count):
        angles, radii = 0.3 * rng.normal(rng.choice([-half_gap, half_gap], count)), rng.normal(100, 4, count)
        return np.column_stack([radii * np.cos(angles), radii * np.sin(angles)])

    assert [summarise_fresh(two_humps_on_an_arc).status for _ in range(30)] == [status] * 30


@pytest.mark.parametrize("gap", [0, 100])
def test_one_plain_hump_or_two_need_no_longer_chain(gap, rng):
    estimate = summarise_fresh(lambda count: rng.normal(0, 1, (count, 2)) + (rng.random((count, 1)) < 0.35) * gap)
    assert len(estimate.samples) == 500
