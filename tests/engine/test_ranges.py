import numpy as np
import pytest

from engine import InputError, Ranges


@pytest.mark.parametrize("given", [{"u": -1}, {"u": [1, 2]}, {"heights": np.nan}, {"heights": [[1, 2, 3]]}])
def test_unusable_variances_and_heights_are_named(given):
    with pytest.raises(InputError, match=f"^{next(iter(given))} "):
        Ranges.of([(0, 0), (6, 0), (0, 8)], [5, 5, 5], **given)


def test_ragged_ranges_skip_what_is_missing():
    ranges = Ranges.of([[0, 0], [3, 0], [0, 4]], [[5, np.nan, 5.1], [], 2], heights=[0, 4, 0])
    assert (ranges.values.tolist(), ranges.anchor_index.tolist()) == ([5, 5.1, 2], [0, 0, 2])
    assert ranges.distances(np.zeros(2)).tolist() == [0, 5, 4]
