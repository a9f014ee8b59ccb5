import numpy as np
import pytest

from engine import Estimate, Scenario, locate, simulate
from engine.estimators.registry import METHODS, Method
from engine.noise import estimator_rng
from engine.studies.outcomes import Outcomes
from engine.studies.trials import run_trials

SCENE = Scenario.load("vbl-paper").replace(seed=3)


def test_a_trial_is_simulate_then_locate():
    result = run_trials(SCENE, ["pso-imperfect", "vbl"], 5, 1, paths=True)["vbl"]
    ranges, truth = simulate(SCENE, 5)
    estimate = locate(ranges, SCENE.assumptions, "vbl", rng=estimator_rng(3, 5))
    assert result.error[0] == pytest.approx(np.linalg.norm(estimate.position - truth.position))
    assert (result.level[0], result.area[0]) == (estimate.region.level_at(truth.position), estimate.region.area(0.9))
    assert result.path_error[0, 0] == pytest.approx(np.linalg.norm(estimate.path[0] - truth.position))
    assert result.path_error[0, 30] == pytest.approx(result.error[0])


def test_results_depend_on_neither_chunks_nor_other_methods():
    together = run_trials(SCENE, SCENE.methods, 0, 6)
    for name in SCENE.methods:
        alone = Outcomes.joined([run_trials(SCENE, [name], first, count)[name] for first, count in [(0, 2), (2, 4)]])
        np.testing.assert_array_equal(alone.error, together[name].error)
        np.testing.assert_array_equal(alone.level, together[name].level)


def test_the_prior_alone_has_its_closed_form():
    summary = run_trials(SCENE, ["prior"], 0, 3000)["prior"].summary()
    assert summary["rmse"] == pytest.approx(200**0.5, rel=0.03)
    assert summary["coverage"] == pytest.approx(0.9, abs=0.02)
    assert summary["area"] == pytest.approx(np.pi * 100 * -2 * np.log(0.1))


@pytest.mark.parametrize(
    ("estimator", "reason"),
    [
        (lambda *_: 1 / 0, "ZeroDivisionError"),
        (lambda *_: Estimate(np.array([np.inf, 0])), "not finite"),
        (lambda *_: Estimate.failure("No luck."), "No luck."),
    ],
)
def test_any_fault_is_a_counted_failure(monkeypatch, estimator, reason):
    monkeypatch.setitem(METHODS, "faulty", Method("faulty", "", "", estimator))
    results = run_trials(SCENE, ["faulty", "prior"], 0, 3)
    assert [each.summary()["failures"] for each in results.values()] == [3, 0]
    assert reason in results["faulty"].message
