import numpy as np
import pytest

from engine import Assumptions, Options, Ranges, Scenario, locate, simulate
from engine.robust import BOOTSTRAPS, mm_regression

ANCHORS = np.array([[0, 0], [30, 0], [30, 20], [0, 20], [15, -5.0]])
TARGET = np.array([12.0, 7.0])


def measured(anchors=ANCHORS, k=6, noise=0.1, heights=0.0):
    distances = np.hypot(np.hypot(*(anchors - TARGET).T), heights)
    return distances[:, None] + noise * np.random.default_rng(0).normal(size=(len(anchors), k))


def solve(anchors, ranges, method="mm", heights=0.0, **options):
    return locate(Ranges.of(anchors, ranges, heights=heights), Assumptions(), method, Options(**options))


def test_mm_is_the_regression_on_squared_ranges():
    ranges, _ = simulate(Scenario.load("rspb-paper"))
    anchors = ranges.anchors[ranges.anchor_index]
    fit = mm_regression(np.column_stack([-2 * anchors, np.ones(60)]), ranges.values**2 - (anchors**2).sum(axis=1), 0.85)
    assert locate(ranges, Assumptions(), "mm").position == pytest.approx(fit.coef[:2], abs=0.01)


@pytest.mark.parametrize("method", ["mm", "tau"])
def test_blocked_ranges_heights_and_ragged_links(method):
    heights = np.array([3, 0, 8, 3, 1.0])
    ranges = measured(heights=heights)
    ranges[:, 0] += 15
    ranges[0, 1], ranges[1, 3:], ranges[4] = -2, np.nan, np.nan
    assert solve(ANCHORS, ranges, method, heights).position == pytest.approx(TARGET, abs=0.15)


@pytest.mark.parametrize("method", ["mm", "tau"])
@pytest.mark.parametrize("bootstrap", BOOTSTRAPS)
def test_every_bootstrap_follows_a_shift_to_utm_coordinates(method, bootstrap):
    shift = np.array([512_345.678, 5_432_109.876])
    near, far = (solve(ANCHORS + by, measured(), method, bootstrap=bootstrap, replicates=40) for by in (0, shift))
    assert far.position - shift == pytest.approx(near.position, abs=1e-6)
    if (method, bootstrap) == ("tau", "frb"):
        assert near.region is None and "FRB" in near.message
    else:
        assert far.samples - shift == pytest.approx(near.samples, abs=1e-4)
        assert far.region.area(0.9) == pytest.approx(near.region.area(0.9), rel=1e-3)
        assert near.covariance == pytest.approx(np.cov(near.samples.T))


def test_rspb_regions_cover_when_nothing_is_blocked():
    scene = Scenario.load("rspb-paper").replace(nlos_ratio=0, replicates=200, k=30)
    draws = [simulate(scene, trial) for trial in range(300)]
    held = [locate(ranges, scene.assumptions, "mm").region.contains(truth.position, 0.9) for ranges, truth in draws]
    assert np.mean(held) == pytest.approx(0.88, abs=0.06)


@pytest.mark.parametrize(("ratio", "efficiency", "median"), [(0.4, 0.95, 173), (0.4, 0.85, 111), (0, 0.85, 43)])
def test_errors_on_the_papers_scene_match_another_implementation(ratio, efficiency, median):
    scene = Scenario.load("rspb-paper").replace(nlos_ratio=ratio, efficiency=efficiency, replicates=0)
    draws = [simulate(scene, trial) for trial in range(1000)]
    errors = [locate(ranges, scene.assumptions, "mm").position - truth.position for ranges, truth in draws]
    assert np.median(np.hypot(*np.transpose(errors))) == pytest.approx(median, rel=0.12)


def test_singular_resamples_are_reported():
    estimate = solve(ANCHORS[:4], measured(ANCHORS[:4], k=1))
    assert estimate.trace.singular == 500 - len(estimate.samples) > 100
    assert f"{estimate.trace.singular} of 500" in estimate.message


@pytest.mark.parametrize(
    ("anchors", "k", "noise", "options", "said"),
    [
        (ANCHORS, 6, 0.01, {"replicates": 0}, ""),
        (ANCHORS, 6, 0.01, {"replicates": 3}, "at least 10"),
        (ANCHORS[:3], 1, 0.01, {}, "Three ranges"),
        (ANCHORS, 6, 0, {}, "coincide"),
    ],
)
def test_a_position_without_a_region_says_why(anchors, k, noise, options, said):
    estimate = solve(anchors, measured(anchors, k, noise), **options)
    assert estimate.position == pytest.approx(TARGET, abs=0.05)
    assert estimate.region is None and said in estimate.message


@pytest.mark.parametrize(
    ("anchors", "method", "status", "said"),
    [
        (ANCHORS[:2], "mm", "too-few-anchors", "three places"),
        (ANCHORS[[0, 0, 1, 1]], "mm", "too-few-anchors", "three places"),
        (np.outer(range(4), [3.0, 1.0]), "mm", "failed", "one line"),
        (ANCHORS, "tau", "too-few-anchors", "seven"),
    ],
)
def test_hopeless_geometry_gets_a_sentence(anchors, method, status, said):
    estimate = solve(anchors, measured(anchors, k=1), method)
    assert estimate.status == status and said in estimate.message


@pytest.mark.filterwarnings("error")
def test_random_scenes_give_finite_numbers_or_a_status():
    rng = np.random.default_rng(0)
    for _ in range(400):
        count, size = rng.integers(3, 9), 10.0 ** rng.integers(-3, 7)
        anchors = size * rng.integers(-2, 3, (count, 2))  # often collinear, coincident or on the target
        noise = rng.choice([0, 1e-6, 0.1, 1e3]) * size
        links = [np.hypot(*each) + noise * rng.standard_cauchy(rng.integers(0, 5)) for each in anchors]
        options = {"bootstrap": rng.choice(list(BOOTSTRAPS)).item(), "replicates": 30}
        estimate = solve(anchors, links, rng.choice(["mm", "tau"]), **options)
        assert np.isfinite(estimate.position).all() if estimate.solved else estimate.message
        if estimate.region:
            assert 0 <= estimate.region.area(0.9) < np.inf
            assert all(np.isfinite(ring).all() for ring in estimate.region.outline(0.9))
