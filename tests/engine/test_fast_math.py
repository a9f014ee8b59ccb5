import numpy as np
from numpy.testing import assert_allclose

from engine.fast_math import cos_sin, decay, exponential, logarithm


def test_decay_is_the_exponential():
    times = np.linspace(0, 60, 601)
    assert_allclose([decay(t) for t in times], np.exp(-times), rtol=0, atol=1e-11)


def test_the_others_match_numpy():
    powers, sizes, angles = np.linspace(-20, 20, 401), np.geomspace(1e-300, 1e300, 4001), np.linspace(-np.pi, np.pi, 99)
    assert_allclose([exponential(t) for t in powers], np.exp(powers), rtol=1e-6)
    assert_allclose([logarithm(x) for x in sizes], np.log(sizes), rtol=1e-15, atol=1e-13)
    assert_allclose([cos_sin(a) for a in angles], np.c_[np.cos(angles), np.sin(angles)], rtol=0, atol=1e-12)
