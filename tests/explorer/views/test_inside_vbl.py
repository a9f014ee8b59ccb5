import numpy as np
import pytest
from numpy.testing import assert_allclose

from engine import Scenario, locate, simulate
from explorer.live.feed import pack
from explorer.views.inside_vbl.replay import Replay

PAPER = Scenario.load("vbl-paper")


def test_the_replay_runs_from_equal_weights_to_vbls_answer():
    replay = Replay(PAPER)
    start, end = (replay.picture(step, show_truth=True).layers for step in (0, 30))
    assert_allclose(start["particles"]["weight"], 1 / 20)
    assert_allclose(start["size_now"]["y"], 20)
    answer = locate(simulate(PAPER)[0], PAPER.assumptions, "vbl")
    assert_allclose([end["estimate"]["x"][0], end["estimate"]["y"][0]], answer.position, atol=0.01)
    assert end["blocked_bars"]["top"].sum() == 50
    assert end["clear_bars"]["top"].sum() == pytest.approx(50 - answer.range_nlos.sum(), abs=0.01)


def test_a_hidden_truth_is_in_no_layer():
    picture = Replay(PAPER).picture(5, show_truth=False)
    assert not [layer for layer in picture.layers if layer.startswith("tru")]
    assert "error" not in picture.summary


@pytest.mark.parametrize(
    "change", [{"u": 0}, {"nlos_ratio": 0}, {"k": 1, "particles": 1, "iterations": 1}, {"anchors": PAPER.anchors[:1]}]
)
def test_awkward_scenes_give_finite_pictures(change):
    layers = Replay(PAPER.replace(**change)).picture(1, show_truth=True).layers
    assert pack(layers)
    assert all(np.isfinite(values).all() for layer in layers.values() for key, values in layer.items() if key != "name")


def test_without_ranges_it_says_so():
    assert "No anchor has a range" in Replay(PAPER.replace(reach=1)).picture(0, show_truth=True).summary
