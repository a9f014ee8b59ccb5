import numpy as np
import pytest

from engine import InputError
from engine.robust import mm_regression, s_regression, tau_regression
from engine.robust.losses import bisquare_loss
from tests.engine.robust.tables import VALUES, gap, table


@pytest.mark.parametrize("name", VALUES)
@pytest.mark.parametrize("seed", range(3))
def test_fits_match_r(name, seed):
    x, y = table(name)
    fit = mm_regression(x, y, seed=seed)
    assert gap(name, fit.coef, "mm_coef") < 1e-5
    assert fit.scale == pytest.approx(VALUES[name]["scale"], rel=1e-7)
    assert fit.residuals == pytest.approx(y - x @ fit.coef, abs=1e-9 * fit.scale)
    assert gap(name, s_regression(x, y, seed=seed).coef, "s_coef") < 1e-5
    assert gap(name, tau_regression(x, y, seed=seed).coef, "tau_coef") < 1e-5


@pytest.mark.parametrize(("efficiency", "tuning"), [(0.95, 4.685061), (0.85, 3.443689)])
def test_tuning_constants(efficiency, tuning):
    assert bisquare_loss(efficiency).tuning == pytest.approx(tuning, abs=1e-5)


def test_the_default_is_seeded():
    x, y = table("syn_n60_p3_leverage")
    assert (mm_regression(x, y).coef == mm_regression(x, y).coef).all()


@pytest.mark.parametrize("regress", [mm_regression, s_regression, tau_regression])
@pytest.mark.parametrize("size", [1e3, 1e9, 1e30])
@pytest.mark.parametrize("leverage", [False, True])
def test_outliers_of_any_size_are_resisted(regress, size, leverage):
    rng = np.random.default_rng(1)
    x = np.column_stack([np.ones(80), rng.normal(size=(80, 3))])
    y = x @ [1, 2, 3, 4] + 0.1 * rng.normal(size=80)
    y[:28] = size * rng.normal(size=28)
    if leverage:
        x[:28, 1] *= size
    assert regress(x, y).coef == pytest.approx([1, 2, 3, 4], abs=0.1)


def test_units_and_offsets_change_nothing():
    x, y = table("stackloss")
    change = np.diag([1, 1e-9, 1e9, 1.0])
    change[0, 3] = 1e7
    assert change @ mm_regression(x @ change, y * 1e-12).coef * 1e12 == pytest.approx(
        mm_regression(x, y).coef, rel=1e-5
    )


@pytest.mark.parametrize("regress", [mm_regression, s_regression, tau_regression])
@pytest.mark.parametrize("coef", [(3, -2), (0, 0)])
def test_an_exact_majority_has_a_scale_of_zero(regress, coef):
    x = np.column_stack([np.ones(20), np.arange(20)])
    y = x @ coef
    y[::4] += 7
    fit = regress(x, y)
    assert fit.scale == 0
    assert fit.coef == pytest.approx(coef, abs=1e-9)


def test_the_scale_is_solved_even_when_the_start_is_already_the_answer():
    y = np.array([0, -1, 1, -2, 2, -3, 3, -50, 50.0])
    fit = s_regression(np.ones(9), y)
    rho = 1 - (1 - np.minimum((fit.residuals / fit.scale / 1.54764) ** 2, 1)) ** 3
    assert rho.sum() == pytest.approx(4, abs=1e-8)


def test_rare_dummy_variables_are_fitted():
    rng = np.random.default_rng(0)
    level = rng.permutation(np.repeat(np.arange(5), [188, 3, 3, 3, 3]))
    fit = mm_regression(np.eye(5)[level], 10 * level + 0.1 * rng.normal(size=200))
    assert fit.coef == pytest.approx([0, 10, 20, 30, 40], abs=0.3)


@pytest.mark.parametrize(
    ("x", "y", "options", "cause"),
    [
        ([[1], [2], [3]], [1, 2], {}, "shape"),
        ([[1, 2], [3, 5]], [1, 2], {}, "more rows"),
        ([], [], {}, "more rows"),
        ([1, 2, 3], [1, np.nan, 3], {}, "Row 1 of y"),
        ([1, 2, np.inf], [1, 2, 3], {}, "Row 2 of X"),
        ([[1, 2], [2, 4], [3, 6]], [1, 2, 3], {}, "dependent"),
        ([0, 0, 0], [1, 2, 3], {}, "dependent"),
        (["a", "b"], [1, 2], {}, "real numbers"),
        ([1, 2, 3], [1j, 2, 3], {}, "real numbers"),
        ([1, 2, 3], [1, 2, 3], {"efficiency": 95}, "efficiency"),
        ([1, 2, 3], [1, 2, 3], {"subsets": 0}, "subsets"),
        ([1, 2, 3], [1, 2, 3], {"seed": -1}, "seed"),
    ],
)
def test_bad_input_is_named(x, y, options, cause):
    with pytest.raises(InputError, match=cause):
        mm_regression(x, y, **options)


def test_tau_refuses_so_few_rows_that_any_exact_fit_would_do():
    with pytest.raises(InputError, match="twice"):
        tau_regression(*(each[:8] for each in table("stackloss")))
