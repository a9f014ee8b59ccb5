from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from engine import Assumptions, Options, Ranges, Scenario, locate, simulate
from engine.estimators.vbl import vbl
from engine.noise import estimator_rng
from tests.engine.estimators.literal_vbl import literal_elbo, literal_vbl, paper_prior

PAPER = Scenario.load("vbl-paper")
CHANGES = [{}, {"u": 0}, {"u": 200, "nlos_ratio": 0.8}, {"k": 1, "target.z": -40}, {"k": 120, "particles": 7}]
CHANGES += [{"k": 3, "particles": 150}, {"k": 2, "particles": 100, "target.x": 120, "target.y": 100}]


def recorded(scene, trial=0):
    ranges, _ = simulate(scene, trial)
    return ranges, vbl(ranges, scene.assumptions, scene, estimator_rng(1, trial), record=True, tolerance=-np.inf)


def transcribed(scene, ranges, estimate):
    given = ranges.values.reshape(-1, scene.k), ranges.heights, estimate.samples, estimate.anchor_samples
    return literal_vbl(*given, paper_prior(scene), 30)


@pytest.mark.parametrize("change", CHANGES, ids=str)
def test_thirty_iterations_equal_the_papers_equations(change):
    scene = PAPER.replace(**change)
    ranges, estimate = recorded(scene)
    states = transcribed(scene, ranges, estimate)
    last, close = states[-1], {"rtol": 0, "atol": 1e-8}
    assert_allclose(estimate.path[1:], [state.w @ estimate.samples for state in states], **close)
    assert_allclose(estimate.trace.weights[1:], [state.w for state in states], **close)
    assert_allclose(estimate.anchor_weights, last.w_i, **close)
    assert_allclose(estimate.anchors, np.einsum("ia,iax->ix", last.w_i, estimate.anchor_samples), **close)
    assert_allclose(estimate.range_nlos, last.gamma[:, :, 1].ravel(), **close)
    assert_allclose(estimate.link_nlos, last.gamma[:, :, 1].mean(axis=1), **close)
    assert_allclose(estimate.channel.means, last.q.m, **close)
    assert_allclose(estimate.channel.stds, (last.q.v * last.q.W) ** -0.5, **close)
    assert_allclose(estimate.channel.shares, last.q.lam / last.q.lam.sum(), **close)
    assert_allclose(estimate.covariance, np.cov(estimate.samples.T, aweights=last.w, bias=True), **close)


def test_the_elbo_is_the_sum_of_its_terms():
    ranges, estimate = recorded(PAPER)
    states = transcribed(PAPER, ranges, estimate)
    for step in (0, 1, 29):
        assert estimate.trace.elbo[step] == pytest.approx(literal_elbo(states[step], paper_prior(PAPER)), abs=1e-5)


@pytest.mark.parametrize("change", [*CHANGES, {"nlos_ratio": 0}, {"nlos_per": "link"}, {"reach": 170}], ids=str)
def test_the_elbo_never_falls(change):
    scene = PAPER.replace(**change)
    for trial in range(20):
        elbo = recorded(scene, trial)[1].trace.elbo
        assert len(elbo) == 30
        assert np.diff(elbo).min() > -1e-8


def test_stopping_early_and_not_recording_leave_the_answer():
    for trial in range(20):
        ranges, full = recorded(PAPER, trial)
        quick = locate(ranges, PAPER.assumptions, "vbl", rng=estimator_rng(1, trial))
        assert quick.trace is None
        assert_allclose(quick.path, full.path, atol=0.1)


@pytest.mark.parametrize("layout", ["random", "spiral"])
def test_particles_come_from_the_priors(layout):
    ranges, _ = simulate(PAPER)
    slanted = np.array([[9.0, -5.0], [-5.0, 4.0]])
    ranges = replace(ranges, covariances=np.array([slanted] * 5))
    estimate = locate(ranges, PAPER.assumptions, "vbl", Options(particles=1500, particle_layout=layout, iterations=1))
    assert_allclose(np.cov(estimate.samples.T), 100 * np.eye(2), atol=12)
    assert_allclose(np.cov(estimate.anchor_samples[2].T), slanted, rtol=0.12)
    assert_allclose(estimate.anchor_samples.mean(axis=1), ranges.anchors, atol=0.3)


def test_an_anchor_without_ranges_keeps_its_prior():
    scene = PAPER.replace(reach=175)
    estimate = recorded(scene)[1]
    assert_allclose(estimate.anchor_weights[3], 1 / 20)
    assert estimate.link_nlos[3] == pytest.approx(estimate.channel.shares[1])


def test_without_a_prior_it_improves_on_least_squares():
    errors = {"vbl": [], "ls": []}
    for trial in range(100):
        ranges, truth = simulate(PAPER, trial)
        for name, found in errors.items():
            found.append(locate(ranges, Assumptions(), name, Options(particles=100)).position - truth.position)
    assert np.linalg.norm(errors["vbl"]) < 0.5 * np.linalg.norm(errors["ls"])


def test_a_table_over_a_gigabyte_is_refused():
    ranges = Ranges.of(np.arange(12.0).reshape(6, 2), np.ones(6))
    estimate = locate(ranges, PAPER.assumptions, "vbl", Options(particles=5000))
    assert estimate.status == "failed"
    assert "fewer particles" in estimate.message
