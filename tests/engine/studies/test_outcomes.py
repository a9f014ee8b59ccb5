import numpy as np
import pytest

from engine.studies.outcomes import Outcomes

NAN = np.nan


def outcomes(error, level=NAN, area=NAN, prior_error=1.0, message=""):
    columns = np.broadcast_arrays(np.array(error, dtype=float), prior_error, level, area, 0.002)
    return Outcomes(*columns, np.empty((len(error), 0)), message)


def test_the_figures_of_a_small_case():
    summary = outcomes([3, 4, 0, 5], level=[0.1, 0.9, 0.95, 0.5], area=[1, 2, 4, 9]).summary()
    assert summary["rmse"] == pytest.approx(12.5**0.5)
    assert (summary["coverage"], summary["area"], summary["failures"], summary["ms_per_fix"]) == (0.75, 3, 0, 2)


def test_the_interval_holds_the_true_rmse_95_times_in_100():
    errors = np.random.default_rng(0).rayleigh(size=(1500, 100))
    summaries = [outcomes(each).summary() for each in errors]
    assert np.mean([s["rmse_low"] < 2**0.5 < s["rmse_high"] for s in summaries]) == pytest.approx(0.95, abs=0.02)


@pytest.mark.parametrize(("prior_error", "charged"), [(1, 4), (10, 10)])
def test_a_failure_counts_against_every_figure(prior_error, charged):
    summary = outcomes([3, 4, NAN], [0.1, 0.1, NAN], [1, 2, NAN], prior_error).summary()
    assert summary["rmse"] == pytest.approx(((9 + 16 + charged**2) / 3) ** 0.5)
    assert (summary["coverage"], summary["area"], summary["failures"]) == (2 / 3, 2, 1)


def test_figures_that_do_not_exist_are_nan():
    assert np.isnan([outcomes([NAN, NAN]).summary()[key] for key in ("rmse", "coverage", "area")]).all()
    assert np.isnan(outcomes([2]).summary()["rmse_low"])


def test_a_wild_answer_does_not_overflow():
    assert outcomes([1e300, 1, 1, 1]).summary()["rmse"] == pytest.approx(5e299)


def test_joining_keeps_the_order_and_the_first_reason():
    parts = [outcomes([1], 0.2), outcomes([NAN], message="first"), outcomes([3, NAN], [0.7, NAN], message="second")]
    joined = Outcomes.joined(parts)
    np.testing.assert_array_equal(joined.error, [1, NAN, 3, NAN])
    assert joined.message == "first"
    assert joined.calibration([0.1, 0.5, 1]).tolist() == [0, 0.25, 0.5]
