"""What every registered method promises."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from engine import Assumptions, Scenario, bcrb, locate, simulate
from engine.estimators.registry import METHODS
from engine.noise import estimator_rng

PAPER = Scenario.load("vbl-paper").replace(replicates=50)


def placed(*points):
    return {"anchors": [{"x": x, "y": y} for x, y in points]}


AWKWARD = {
    "paper": {},
    "exact anchors": {"u": 0},
    "nothing blocked": {"nlos_ratio": 0},
    "nearly all blocked": {"nlos_ratio": 0.95},
    "one range each": {"k": 1},
    "one particle": {"particles": 1},
    "collinear": placed((-100, 0), (0, 0), (50, 0), (120, 0)),
    "coincident": placed((50, 50), (50, 50), (50, 50)),
    "anchor on the target": {**placed((0, 0), (100, 0), (0, 100)), "u": 0, "target.variance": 1e-8},
    "one anchor": placed((80, 10)),
    "two anchors": placed((80, 10), (-60, 40)),
    "one anchor unheard": {"reach": 175},
    "nothing heard": {"reach": 1},
}


def solve(method, ranges, assumptions, truth):
    return locate(ranges, assumptions, method, rng=estimator_rng(), labels=truth.labels)


def check(estimate, ranges):
    if not estimate.solved:
        assert estimate.message.endswith(".")
        assert np.isnan(estimate.position).all()
        return
    assert (estimate.status == "ambiguous") == (estimate.second_position is not None)
    anchors, values = len(ranges.anchors), len(ranges.values)
    shapes = {
        "position": (2,),
        "covariance": (2, 2),
        "anchors": (anchors, 2),
        "link_nlos": (anchors,),
        "range_nlos": (values,),
    }
    for name, value in estimate._asdict().items():
        if isinstance(value, np.ndarray):
            assert np.isfinite(value).all(), name
            assert value.shape == shapes.get(name, value.shape), name
    for shares in (estimate.range_nlos, estimate.link_nlos, estimate.weights):
        assert shares is None or (abs(shares - 0.5) <= 0.5 + 1e-9).all()
    assert estimate.weights is None or estimate.weights.sum() == pytest.approx(1)
    if estimate.path is not None:
        assert_array_equal(estimate.path[-1], estimate.position)
    if estimate.region is not None:
        assert 0 <= estimate.region.area(0.5) <= estimate.region.area(0.9) < np.inf
        assert all(np.isfinite(ring).all() for ring in estimate.region.outline(0.9))


@pytest.mark.parametrize("nlos_per", ["range", "link"])
@pytest.mark.parametrize("case", AWKWARD)
@pytest.mark.parametrize("method", METHODS)
def test_finite_numbers_or_a_sentence(method, case, nlos_per):
    scene = PAPER.replace(**AWKWARD[case], nlos_per=nlos_per)
    ranges, truth = simulate(scene)
    estimate = solve(method, ranges, scene.assumptions, truth)
    check(estimate, ranges)
    assert estimate.solved or case != "paper"
    check(solve(method, ranges, replace(scene.assumptions, prior=None), truth), ranges)


@pytest.mark.parametrize("value", [0.0, -3.0])
@pytest.mark.parametrize("method", METHODS)
def test_zero_and_negative_ranges(method, value):
    ranges, truth = simulate(PAPER)
    ranges = replace(ranges, values=np.full(50, value))
    for assumptions in (PAPER.assumptions, Assumptions(default_options=PAPER)):
        check(solve(method, ranges, assumptions, truth), ranges)


@pytest.mark.parametrize("method", METHODS)
def test_it_repeats_itself_and_leaves_its_input_alone(method):
    ranges, truth = simulate(PAPER)
    first, second = (solve(method, ranges, PAPER.assumptions, truth) for _ in range(2))
    assert_array_equal(first.position, second.position)
    for name, value in vars(simulate(PAPER.replace())[0]).items():
        assert_array_equal(getattr(ranges, name), value)
    assert_array_equal(PAPER.assumptions.prior.mean, [0, 0])


def random_scene(seed, shift=(0, 0)):
    rng = np.random.default_rng(seed)
    size = 10 ** rng.uniform(1, 3)
    count = rng.integers(5, 10)
    angles = 2 * np.pi * (np.arange(count) + rng.random(count)) / count
    points = size * rng.uniform(0.5, 1, (count, 1)) * np.column_stack([np.cos(angles), np.sin(angles)]) + shift
    x, y = size * rng.uniform(-0.2, 0.2, 2) + shift
    std = size * rng.uniform(0.005, 0.05)
    return PAPER.replace(
        anchors=[{"x": a, "y": b, "z": rng.uniform(0, size / 10)} for a, b in points],
        target={"x": x, "y": y, "variance": 4 * std**2},
        nlos_per=["range", "link"][seed % 2],
        **{"u": std**2 / 9, "los_std": std, "nlos_mean": 6 * std, "nlos_std": 3 * std, "nlos_ratio": 0.2, "seed": seed},
    )


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("method", METHODS)
def test_shifting_a_scene_to_utm_shifts_the_answer(method, seed):
    shift, answers = np.array([587_654.3, 9_123_456.7]), []
    for offset in (0 * shift, shift):
        scene = random_scene(seed, offset)
        ranges, truth = simulate(scene)
        estimate = solve(method, ranges, scene.assumptions, truth)
        assert estimate.solved
        size = np.sqrt(estimate.region.area(0.9)) if estimate.region else 0
        answers.append([*estimate.position - offset, size, bcrb(scene)])
    tolerance = 0.2 if method == "mcmc" else 0.01  # rounding sends a chain another way, within its sampling error
    assert_allclose(*answers, rtol=0, atol=tolerance * scene.los_std)
