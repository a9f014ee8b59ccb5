import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import curve_fit, least_squares, minimize
from scipy.stats import norm

from engine import Assumptions, Options, Ranges, Scenario, bcrb, locate, simulate
from engine.estimators.least_squares import coarse_fit
from engine.noise import estimator_rng

PAPER = Scenario.load("vbl-paper")


def errors_at(ranges, position):
    return ranges.values - ranges.distances(position)[ranges.anchor_index]


def random_fix(rng):
    """Flat or clustered anchors, a target inside or far outside them, and some wild ranges."""
    count = rng.integers(3, 10)
    anchors = rng.uniform(-1, 1, (count, 2)) * [1, rng.choice([0.01, 0.2, 1])] * rng.choice([2, 30])
    heights = rng.uniform(0, 3, count) * rng.integers(2)
    distances = np.hypot(np.hypot(*(anchors - rng.uniform(-45, 45, 2)).T), heights)
    errors = rng.normal(0, 0.3, count) + (rng.random(count) < 0.3) * rng.normal(5, 15, count)
    return Ranges.of(anchors, distances + errors, heights=heights)


def test_least_squares_is_never_beaten_by_a_dense_grid():
    rng = np.random.default_rng(0)
    x, y = np.meshgrid(*[np.linspace(-120, 120, 241)] * 2)
    for _ in range(300):
        ranges = random_fix(rng)
        links = zip(ranges.anchors, ranges.heights, ranges.values, strict=True)
        grid = sum((np.sqrt((x - a) ** 2 + (y - b) ** 2 + h**2) - r) ** 2 for (a, b), h, r in links)
        found = errors_at(ranges, locate(ranges, Assumptions(), "ls").position)
        assert found @ found <= grid.min() + 1e-9


def test_least_squares_has_the_textbook_covariance():
    ranges, _ = simulate(PAPER.replace(**{"target.z": 30}))
    estimate = locate(ranges, Assumptions(), "ls")
    position, covariance = curve_fit(
        lambda _, x, y: ranges.distances(np.array([x, y]))[ranges.anchor_index], None, ranges.values, [1, 1], ftol=1e-14
    )
    assert_allclose(estimate.position, position, atol=1e-3)
    assert_allclose(estimate.covariance, covariance, rtol=1e-3)


@pytest.mark.parametrize("method", ["ls", "vbl", "em", "jmap-ml"])
def test_collinear_anchors_and_no_prior_give_both_mirror_images(method):
    anchors = [{"x": x, "y": 0} for x in (-200, -50, 80, 210)]
    scene = PAPER.replace(anchors=anchors, nlos_ratio=0, u=0, los_std=1, target={"y": 120, "variance": 1})
    ranges, truth = simulate(scene)
    estimate = locate(ranges, Assumptions(scene.assumptions.channel), method)
    assert estimate.status == "ambiguous"
    places = sorted([estimate.position, estimate.second_position], key=lambda place: place[1])
    assert_allclose(places, [truth.position * [1, -1], truth.position], atol=3)


def test_least_squares_on_a_measured_log(measured):
    anchors, log, truth = (
        pd.read_csv(measured / "intel-wifi" / f"{n}.csv", index_col=0) for n in ("anchors", "ranges", "truth")
    )
    errors = []
    for fix, rows in log.groupby("fix"):
        heard = anchors.loc[rows.anchor].to_numpy()
        ranges = Ranges.of(heard[:, :2], rows.range.to_numpy(), heights=heard[:, 2] - 1.4)
        errors.append(locate(ranges, Assumptions(), "ls").position - truth.loc[fix].to_numpy()[:2])
    assert np.sqrt(np.square(errors).sum(axis=1).mean()) == pytest.approx(9.47, abs=0.1)


@pytest.mark.parametrize("nlos_per", ["range", "link"])
def test_the_coarse_fit_knows_how_coarse_it_is(nlos_per):
    scene = PAPER.replace(nlos_per=nlos_per, nlos_mean=40)
    inside = []
    for trial in range(300):
        ranges, truth = simulate(scene, trial)
        inside.append(coarse_fit(ranges, scene).region.contains(truth.position, 0.9))
    assert 0.85 < np.mean(inside) < 0.97


def test_em_ends_at_a_maximum_of_the_mixture_likelihood():
    ranges, _ = simulate(PAPER.replace(k=30))
    estimate = locate(ranges, PAPER.assumptions, "em", Options(iterations=1000))

    def cost(parameters):
        x, y, share, *components = parameters
        errors = errors_at(ranges, np.array([x, y]))[:, None]
        return -np.log(norm.pdf(errors, components[:2], components[2:]) @ [1 - share, share]).sum()

    found = [*estimate.position, estimate.channel.shares[1], *estimate.channel.means, *estimate.channel.stds]
    assert cost(found) - minimize(cost, found, method="Nelder-Mead").fun < 1e-3


def test_jmap_ml_ends_where_labels_mixture_and_position_agree():
    ranges, _ = simulate(PAPER)
    estimate = locate(ranges, PAPER.assumptions, "jmap-ml")
    errors, channel, labels = errors_at(ranges, estimate.position), estimate.channel, estimate.range_nlos.astype(int)
    assert (labels == (channel.shares * norm.pdf(errors[:, None], channel.means, channel.stds)).argmax(axis=1)).all()
    assert_allclose(channel.means, [errors[labels == part].mean() for part in range(2)], atol=0.01)
    assert_allclose(channel.stds, [errors[labels == part].std() for part in range(2)], atol=0.01)
    assert_allclose(estimate.position, gauss_newton(ranges, labels, channel, [0, 0]), atol=0.01)


def gauss_newton(ranges, labels, channel, start):
    return least_squares(
        lambda x: (errors_at(ranges, x) - channel.means[labels]) / channel.stds[labels], start, ftol=1e-12
    ).x


@pytest.mark.parametrize("method", ["pso-perfect", "pso-imperfect"])
@pytest.mark.parametrize("name", ["vbl-paper", "rspb-paper", "uwb-hall"])
def test_the_swarm_reaches_the_optimum_of_gauss_newton(name, method):
    scene = Scenario.load(name)
    for trial in range(30):
        ranges, truth = simulate(scene, trial)
        estimate = locate(ranges, scene.assumptions, method, rng=estimator_rng(0, trial), labels=truth.labels)
        best = gauss_newton(ranges, estimate.range_nlos.astype(int), truth.labels.channel, truth.position)
        assert_allclose(estimate.position, best, atol=0.003 * scene.los_std)


def test_the_imperfect_swarm_gets_one_label_in_twenty_wrong():
    (ranges, truth), rng = simulate(PAPER), estimator_rng()
    runs = [locate(ranges, PAPER.assumptions, "pso-imperfect", rng=rng, labels=truth.labels) for _ in range(400)]
    wrong = [(run.range_nlos != truth.labels.nlos).sum() for run in runs]
    assert set(wrong) == {2, 3}
    assert np.mean(wrong) == pytest.approx(2.5, abs=0.08)


@pytest.mark.parametrize(("method", "rmse"), [("vbl", 9.41), ("em", 10.1), ("jmap-ml", 9.6), ("pso-perfect", 8.51)])
def test_rmse_agrees_with_an_independent_implementation(method, rmse):
    rng, errors = estimator_rng(), []
    for trial in range(2000):
        ranges, truth = simulate(PAPER, trial)
        errors.append(locate(ranges, PAPER.assumptions, method, rng=rng, labels=truth.labels).position - truth.position)
    assert np.sqrt(np.square(errors).sum(axis=1).mean()) == pytest.approx(rmse, rel=0.04)


@pytest.mark.parametrize("method", ["em", "jmap-ml"])
def test_a_prior_far_wider_than_the_noise_does_not_strand_the_mixture_fits(method):
    scene = PAPER.replace(u=0, los_std=0.5, nlos_mean=5, nlos_std=2.5)
    errors = []
    for trial in range(100):
        ranges, truth = simulate(scene, trial)
        errors.append(locate(ranges, scene.assumptions, method).position - truth.position)
    assert np.sqrt((np.square(errors)).sum(axis=1).mean()) < 2 * bcrb(scene)
