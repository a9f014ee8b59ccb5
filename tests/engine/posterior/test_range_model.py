import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import expit

from engine import Scenario, simulate
from engine.posterior.range_laplace import climb, no_modes
from engine.posterior.range_model import CORE, distance_moments, log_density, pose
from engine.posterior.range_search import survey

PAPER = Scenario.load("vbl-paper")


def literal_log_density(ranges, state):
    """(1) to (6) at u = 0, with the Jacobians of the state's logarithms and logit."""
    means, precisions, ratio = state[2:4], np.exp(state[4:6]), expit(state[6])
    errors = ranges.values - ranges.distances(state[:2])[ranges.anchor_index]
    strengths = np.array([30, 40])
    return (
        np.log(stats.norm.pdf(errors[:, None], means, precisions**-0.5) @ [1 - ratio, ratio]).sum()
        + stats.norm.logpdf(state[:2], 0, 10).sum()
        + stats.norm.logpdf(means, [0, 120], (0.1 * precisions) ** -0.5).sum()
        + stats.gamma.logpdf(precisions, strengths / 2, scale=2 / (strengths * [20**2, 60**2])).sum()
        + stats.beta.logpdf(ratio, 40, 60)
        + stats.norm.logpdf(state[CORE:]).sum()
        + np.log(precisions.prod() * ratio * (1 - ratio))
    )


def test_the_density_is_the_papers():
    scene = PAPER.replace(u=0, k=300)
    ranges, _ = simulate(scene)
    problem, work = pose(ranges, scene.assumptions), np.empty((2, len(ranges.values)))
    states = np.random.default_rng(0).normal([0, 0, 0, 120, -6, -8, 0] + [0] * 5, [9] * 4 + [0.5] * 8, (5, 12))
    gaps = [log_density(problem, state, work) - literal_log_density(ranges, state) for state in states]
    assert_allclose(gaps, gaps[0], rtol=0, atol=1e-5)


@pytest.mark.parametrize("distance", [0, 5, 15, 200])
def test_a_distances_moments_are_close_to_rices(distance):
    mean, variance = distance_moments(np.array([[distance, 0, 0, 25.0, 0, 25]]), 0, 0.0, 0.0)
    exact = np.hypot(*np.random.default_rng(0).normal([distance, 0], 5, (200_000, 2)).T)
    assert_allclose([mean, variance**0.5], [exact.mean(), exact.std()], atol=0.4 if distance < 10 else 0.1)


def test_a_modes_factor_is_the_root_of_the_curvature():
    ranges, _ = simulate(PAPER)
    problem, work = pose(ranges, PAPER.assumptions), np.empty((2, 50))
    modes = no_modes(problem)
    climb(problem, survey(problem)[1], modes)
    centre, packed = modes.centres[0], modes.factors[0]
    factor = np.diag([0] * CORE + list(packed[CORE:, CORE]))
    factor[:, :CORE] = np.tril(packed[:, :CORE])
    steps = 0.01 * np.linalg.inv(factor).T

    def second_difference(a, b):
        return sum(s * t * log_density(problem, centre + s * a + t * b, work) for s in (1, -1) for t in (1, -1))

    curvature = [[second_difference(a, b) for a in steps] for b in steps]
    assert_allclose(np.array(curvature) / -4e-4, np.eye(12), atol=0.02)
