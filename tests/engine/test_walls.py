import numpy as np
import pytest

from engine.walls import walled_links


@pytest.mark.parametrize(
    ("wall", "cut"),
    [
        pytest.param([5, -1, 5, 1], True, id="across"),
        pytest.param([5, 0, 5, 1], True, id="by its end, so that corners do not leak"),
        pytest.param([5, 0.1, 5, 1], False, id="beside"),
        pytest.param([11, -1, 11, 1], False, id="beyond the anchor"),
        pytest.param([10, -1, 10, 1], False, id="holding the anchor"),
        pytest.param([2, 0, 8, 0], False, id="along"),
        pytest.param([5, 0, 5, 0], False, id="of no length"),
    ],
)
@pytest.mark.parametrize("shift", [0, 5e6])
def test_which_walls_cut_a_link(wall, cut, shift):
    position, anchors = np.zeros(2) + shift, np.array([[10.0, 0.0]]) + shift
    assert walled_links(position, anchors, np.array([wall], dtype=float) + shift).tolist() == [cut]
