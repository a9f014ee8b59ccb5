import pickle

import numpy as np
from numpy.testing import assert_array_equal
from scipy import stats

from engine.noise import estimator_rng, uniforms


def test_draws_are_uniform_and_unrelated_across_seeds_trials_and_keys():
    draws = np.concatenate([uniforms(seed, trial, np.arange(3), 5000) for seed in range(3) for trial in range(3)])
    assert 0 < draws.min() < draws.max() < 1
    assert stats.kstest(draws.ravel(), "uniform").pvalue > 0.001
    rows = np.concatenate([draws[:, 1:], draws[:, :-1]])  # each also against its own past
    assert np.abs(np.corrcoef(rows) - np.eye(len(rows))).max() < 0.065


def test_a_draw_depends_only_on_its_address():
    assert_array_equal(uniforms(5, 2, np.array([7, 8, 9]), 20)[2, :4], uniforms(5, 2, np.array([9]), 4)[0])


def test_the_estimators_stream_is_numpys_however_often_it_is_asked_for():
    for seed, trial in [(0, 0), (3, 7), (3, 7), (7, 3), (2**53 - 1, 5), (0, 0)]:
        ours, theirs = estimator_rng(seed, trial), np.random.default_rng([seed, trial])
        assert_array_equal(ours.random(5), theirs.random(5))
        for _ in range(2):
            assert ours.spawn(1)[0].random() == theirs.spawn(1)[0].random()
        assert pickle.loads(pickle.dumps(ours)).random() == theirs.random()
