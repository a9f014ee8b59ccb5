import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

from engine.estimators.vbl_distances import distance_table, weigh_distances


def clouds(rng, count):
    """The target's and five anchors': far or overlapping, round, flat or a single point, raised or not."""
    scale = 10 ** rng.uniform(-2, 4)
    spreads = scale * rng.choice([0, 1e-6, 0.01, 0.3, 1, 1], (6, 2, 1))
    target, *anchors = spreads * rng.standard_normal((6, 2, count))
    centres = scale * rng.choice([0, 1, 3, 10, 100], (5, 1, 1)) * rng.standard_normal((5, 2, 1))
    heights = np.repeat(scale * rng.choice([0, 0, 0.1, 2], 5), count)
    return target, np.vstack([np.hstack(anchors + centres), heights])


@pytest.mark.parametrize("count", [7, 64, 201, 500])
def test_weighing_equals_the_products_with_every_distance(count):
    rng = np.random.default_rng(count)
    for _ in range(40):
        target, anchors = clouds(rng, count)
        exact = cdist(np.column_stack([*target, np.zeros(count)]), anchors.T)
        table, mixes, edges = distance_table(target, anchors)
        for i, block in enumerate(np.hsplit(exact, 5)):
            columns = table[:, edges[i] : edges[i + 1]]
            product = columns @ mixes[i, : columns.shape[1]] if columns.shape[1] < count else columns
            assert_allclose(product, block, rtol=0, atol=1e-11 * block.max())

        scratch, weights, sums = rng.standard_normal((3, 5 * count)), np.empty(count), np.empty((2, 5 * count))
        scratch[0] /= exact.max()
        logs = scratch[1, :count] + exact @ scratch[0]
        assert weigh_distances(table, mixes, edges, scratch, weights, sums) == pytest.approx(logs.max(), abs=1e-9)
        assert_allclose(scratch[1, :count], logs, rtol=0, atol=1e-9)
        assert_allclose(weights, np.exp(logs - logs.max()), rtol=0, atol=1e-9)
        assert_allclose(sums[0], np.exp(logs - logs.max()) @ exact, rtol=0, atol=1e-9 * count * exact.max())


def test_only_an_anchor_among_the_targets_particles_keeps_every_column():
    target, near, far = np.random.default_rng(0).normal(0, 10, (3, 2, 1000))
    anchors = np.vstack([np.hstack([near, far + 150]), np.zeros(2000)])
    kept_near, kept_far = np.diff(distance_table(target, anchors)[2])
    assert kept_near == 1000
    assert kept_far < 40
