import numpy as np
import pytest

from engine import InputError
from engine.robust import BOOTSTRAPS, bootstrap, mm_regression, resampling, tau_regression
from tests.engine.robust.tables import VALUES, counts_of, gap, table


def resamples(name, fit, count=300):
    return resampling.draw(BOOTSTRAPS[name].plan(fit), count, np.random.default_rng(0))


@pytest.mark.parametrize("name", VALUES)
@pytest.mark.parametrize("method", ["rspb", "frb"])
def test_replicates_match_the_reference(name, method):
    replicates = BOOTSTRAPS[method].replicate(mm_regression(*table(name)), counts_of(name))
    assert gap(name, replicates, f"{method}_replicates") < 1e-5


@pytest.mark.parametrize("regress", [mm_regression, tau_regression])
@pytest.mark.parametrize("method", ["classical", "ifb-improved"])
def test_a_refit_equals_a_fit_to_the_rows_drawn(regress, method):
    x, y = table("syn_n60_p3_leverage")
    fit = regress(x, y)
    counts = resamples(method, fit, 12)
    rows = [np.repeat(np.arange(60), each.astype(int)) for each in counts]
    expected = [regress(x[each], y[each], subsets=3000).coef for each in rows]
    assert BOOTSTRAPS[method].replicate(fit, counts) == pytest.approx(np.array(expected), abs=1e-4)


def test_rspb_on_tau_holds_the_scale_and_the_balance():
    def rho_and_psi(u, c):
        t = np.abs(u) / c
        middle = np.polynomial.Polynomial([1.792, 0, -0.972, 0, 0.432, 0, -0.052, 0, 0.002]) / 3.25
        rho = np.select([t <= 2, t <= 3], [t**2 / 6.5, middle(t)], 1)
        return rho, np.select([t <= 2, t <= 3], [t / 3.25, middle.deriv()(t)], 0) * np.sign(u) / c

    x, y = table("stackloss")
    fit, counts = tau_regression(x, y), counts_of("stackloss")
    u = fit.residuals / fit.scale
    rho_2, psi_2 = rho_and_psi(u, 1.09)
    balance = (2 * rho_2 - psi_2 * u).sum() / (rho_and_psi(u, 0.4046)[1] * u).sum()
    for count, replicate in zip(counts, BOOTSTRAPS["rspb"].replicate(fit, counts), strict=True):
        coef = fit.coef
        for _ in range(200):
            u = (y - x @ coef) / fit.scale
            weights = count * (balance * rho_and_psi(u, 0.4046)[1] + rho_and_psi(u, 1.09)[1]) / u
            coef = np.linalg.solve(x.T * weights @ x, x.T * weights @ y)
        assert x @ replicate == pytest.approx(x @ coef, abs=1e-4)


@pytest.mark.parametrize(("name", "limit"), [("syn_n20_p1", 9), ("toa_nlos40", 28)])
def test_the_improved_strata_never_give_more_than_c_outer_rows(name, limit):
    fit = mm_regression(*table(name))
    counts = resamples("stratified-improved", fit)
    outer = np.argsort(np.abs(fit.residuals))[-limit:]
    assert (counts[:, outer].sum(axis=1) == limit).all()
    assert (counts.sum(axis=1) == len(fit.residuals)).all()
    assert resamples("classical", fit)[:, outer].sum(axis=1).max() > limit


def test_the_plain_strata_are_quarters_of_the_signed_residuals():
    fit = mm_regression(*table("syn_n20_p1"))
    assert (resamples("stratified", fit)[:, np.argsort(fit.residuals)].reshape(-1, 4, 5).sum(axis=2) == 5).all()


def test_the_ifb_draws_by_influence_and_the_improved_one_draws_fewer():
    x, y = table("syn_n20_p1")
    fit = mm_regression(x, y)
    u = fit.residuals / fit.scale
    moment = np.average(x[:, 0] ** 2, weights=np.maximum(1 - (u / 4.685061) ** 2, 0) ** 2)
    influence = np.abs(u * x[:, 0]) / np.sqrt(moment)
    weights = np.where(influence <= 3.61, 1, (1 + (influence - 3.61) ** 2 / (10 * 3.61**2)) ** -5.5)
    assert resampling.influence_weights(fit) == pytest.approx(weights, abs=3e-3)
    plain, improved = resamples("ifb", fit, 5000), resamples("ifb-improved", fit)
    assert plain.mean(axis=0) == pytest.approx(20 * weights / weights.sum(), abs=0.06)
    assert (plain.sum(axis=1) == 20).all()
    assert set(improved.sum(axis=1)) == {np.floor(weights.sum())} != {20}


@pytest.mark.parametrize(("p", "cutoff"), [(1, 3.61), (3, 5.35)])
def test_the_influence_cutoff(p, cutoff):
    assert resampling.influence_cutoff(p) == pytest.approx(cutoff, abs=0.02)


@pytest.mark.parametrize("method", ["rspb", "classical", "frb"])
def test_singular_resamples_are_counted(method):
    rng = np.random.default_rng(0)
    fit = mm_regression(np.column_stack([np.ones(30), np.arange(30) == 0]), rng.normal(size=30))
    replicates = bootstrap(fit, method, 2000)
    assert replicates.singular + len(replicates.coef) == 2000
    assert replicates.singular / 2000 == pytest.approx((29 / 30) ** 30, abs=0.04)  # the lone row is missed


def test_bad_requests_are_named():
    x, y = table("telef")
    for fit, options, cause in [
        (mm_regression(x, y), {"method": "jackknife"}, "Unknown bootstrap"),
        (mm_regression(x, y), {"replicates": 0}, "replicates"),
        (tau_regression(x, y), {"method": "frb"}, "τ has no"),
    ]:
        with pytest.raises(InputError, match=cause):
            bootstrap(fit, **options)
