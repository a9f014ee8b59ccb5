import numpy as np
from numpy.testing import assert_allclose

from engine.fast_math import decay


def test_decay_is_the_exponential():
    times = np.linspace(0, 60, 601)
    assert_allclose([decay(t) for t in times], np.exp(-times), rtol=0, atol=1e-11)
