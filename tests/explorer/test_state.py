import json

import numpy as np
import pytest
from hypothesis import given, settings

from engine import InputError, Scenario
from engine.estimators.registry import METHODS
from explorer.live.feed import pack
from explorer.script import as_python
from explorer.state import Store
from explorer.views.explore import scoreboard
from explorer.views.explore.frame import Request, solve
from explorer.views.explore.study import AXES, Study, axis_values, refine
from explorer.views.scales import scales
from tests.strategies import scenes

PAPER = Scenario.load("vbl-paper")
SQUARE = [{"x": x, "y": y} for x in (-90, 90) for y in (-90, 90)]


def test_a_drag_is_undone_as_one_step_and_so_is_opening_a_scene():
    store = Store(PAPER, print)
    for u in (30, 40):
        store.edit(settled=False, u=u)
    store.edit(u=50)
    store.open(Scenario.load("uwb-hall"))
    store.undo()
    assert (store.scene.u, store.origin) == (50, PAPER)
    store.undo()
    assert store.scene == PAPER


def test_a_refused_edit_is_explained_and_loses_nothing():
    notices = []
    store = Store(PAPER, notices.append)
    assert not store.edit(particles=4000)
    assert store.scene == PAPER
    assert "particles: 4,000 is more than the page takes" in notices[0]
    with pytest.raises(InputError, match="Unknown method"):
        store.open(PAPER.replace(methods=["os.system"]))


def test_sliders_take_their_ranges_from_the_scene():
    assert scales(PAPER)["u"].high == 200
    assert scales(Scenario.load("uwb-hall"))["u"].high < 0.1


def check_frame(scene):
    """Each method has a finite position or a sentence of its own, and the frame can be sent."""
    scene = scene.replace(methods=list(METHODS))
    frame = solve(Request(scene, True, True), scene.methods)
    for name, estimate in frame.estimates.items():
        assert np.isfinite(estimate.position).all() if estimate.solved else estimate.message.endswith("."), name
        assert "It raised" not in estimate.message and "not finite" not in estimate.message, name
    assert 0 < frame.bound <= (2 * scene.target.variance) ** 0.5 * (1 + 1e-6)
    assert np.isfinite(frame.focus).all()
    packet = pack({**frame.layers, "scores": scoreboard.rows(frame, None, None, stale=True)})
    header = json.loads(packet[4 : 4 + int.from_bytes(packet[:4], "little")])
    assert len(header["layers"]["scores"]["method"]["values"]) == len(METHODS) + 1


@pytest.mark.parametrize("nlos_per", ["range", "link"])
@pytest.mark.parametrize(
    "changes",
    [
        {"anchors": [{"x": x, "y": 0} for x in (-90, 30, 90)]},
        {"anchors": [{"x": 50, "y": 50}] * 4},
        {"anchors": [*SQUARE, {"x": 0, "y": 0}], "u": 0},
        {"anchors": SQUARE[:1], "k": 1},
        {"anchors": SQUARE[:3], "k": 1, "u": 0, "nlos_ratio": 0},
        {"reach": 1},
    ],
    ids=["collinear", "coincident", "on the target", "one range", "bare", "nothing heard"],
)
def test_an_awkward_scene_gives_a_frame(changes, nlos_per):
    check_frame(PAPER.replace(nlos_per=nlos_per, **changes))


@settings(max_examples=60)
@given(scenes())
def test_any_scene_gives_a_frame(scene):
    check_frame(scene)


@pytest.mark.parametrize("axis", AXES)
def test_the_copied_script_remakes_the_curves(axis):
    scene = PAPER.replace(name="\"'''\nraise SystemExit", methods=["em", "prior"], k=2, iterations=3)
    study = Study(scene, axis, axis_values(scene, scene, axis))
    refine([study], lambda _: None)
    tables = []
    source = as_python(scene, scene, axis).replace(".to_string()", "")
    exec(source, {"print": lambda *values: tables.append(values[0])})
    if axis == "calibration":
        assert tables[-1].set_index("method")["coverage"]["prior"] == study.own.results["prior"][1]["coverage"]
    else:
        drawn, remade = (table.sort_values([axis, "method"])["rmse"] for table in (study.table(), tables[-1]))
        np.testing.assert_allclose(drawn, remade, rtol=1e-12)
