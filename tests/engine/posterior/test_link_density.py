import numpy as np
import pytest
from scipy import stats

from engine.posterior.link_density import link_information, log_blocked_density


@pytest.mark.parametrize("excess", [0.01, 0.3, 50])
def test_blocked_density_is_the_exponentially_modified_gaussian(excess):
    errors = np.linspace(-12, 12, 49)
    expected = stats.exponnorm.logpdf(errors, excess / 0.3, scale=0.3)
    assert [log_blocked_density(error, 0.3, excess) for error in errors] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("share", [1e-6, 0.3, 1.0])
@pytest.mark.parametrize("excess", [0.001, 0.1, 2.0, 100.0])
def test_information_matches_a_dense_integral(share, excess):
    errors = np.concatenate([np.linspace(-16, 16, 20_000, endpoint=False), np.linspace(16, 17 + 20 * excess, 20_000)])
    density = (1 - share) * stats.norm.pdf(errors, scale=2) + share * stats.exponnorm.pdf(errors, excess / 2, scale=2)
    expected = np.trapezoid(np.gradient(density, errors) ** 2 / density, errors)
    assert link_information(2.0, share, excess) == pytest.approx(expected, rel=1e-3)


def test_information_of_a_clear_link_is_its_precision():
    assert link_information(0.5, 0.0, 3.0) == 4
