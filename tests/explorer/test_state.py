import json
import math
import re
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings

from engine import InputError, Scenario, planning
from engine.estimators.registry import METHODS
from explorer.lessons import LESSONS, end_with_scene
from explorer.live.feed import pack
from explorer.script import as_python
from explorer.state import Store
from explorer.views.bootstraps import clouds
from explorer.views.explore import scoreboard
from explorer.views.explore.frame import Request, solve
from explorer.views.explore.study import AXES, Study, axis_values, refine
from explorer.views.inside_vbl.replay import Replay
from explorer.views.scales import change_for, scales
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


def test_another_scene_ends_a_lesson_and_undo_does_not_mix_two():
    (first, one), (second, two), *_ = LESSONS.items()
    store = Store(PAPER, print)
    end_with_scene(store)
    for key, lesson in [(first, one), (second, two)]:
        store.lesson = key
        store.open(lesson.scene.replace(name=lesson.title))
    assert store.lesson == second
    store.undo()
    assert store.lesson == first
    store.open(PAPER)
    assert (store.lesson, store.show_circles) == ("", False)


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


@pytest.mark.parametrize(
    ("key", "typed", "changes"),
    [
        ("u", " 12,5", {"u": 12.5}),
        ("u", "1e-7", {"u": 1e-7}),
        ("particles", "1,000", {"particles": 1000}),
        ("tolerance", "0,03", {"u": 0.0009}),
        ("prior_std", "3", {"target.variance": 9}),
    ],
)
def test_a_number_is_read_as_people_type_it(key, typed, changes):
    assert change_for(key, scales(PAPER)[key].read(typed)) == changes


@pytest.mark.parametrize(("key", "typed"), [("u", ""), ("nlos_ratio", "30%"), ("tolerance", "-1")])
def test_what_is_no_number_names_its_slider(key, typed):
    scale = scales(PAPER)[key]
    with pytest.raises(InputError, match=re.escape(scale.label)):
        scale.read(typed)


def test_the_close_up_holds_the_method_that_a_lesson_breaks():
    scene = LESSONS["3-one-blocked-path"].scene.replace(nlos_mean=80)
    frame = solve(Request(scene, True, False), scene.methods)
    assert frame.errors["ls"] > 20 * frame.bound
    assert (frame.focus == frame.estimates["ls"].position).all(axis=1).any()


def test_the_map_draws_each_link_that_a_node_hears():
    scene = Scenario.load("cooperative")
    radios = [(each.x, each.y) for each in (*scene.anchors, *scene.nodes)]
    heard = sum(0 < math.dist((node.x, node.y), radio) <= scene.reach for node in scene.nodes for radio in radios)
    assert len(solve(Request(scene, True, False), []).layers["node_links"]["xs"]) == heard > 0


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
    store, tables = Store(scene, print), []
    store.axis = axis
    source = as_python(store).replace(".to_string()", "")
    exec(source, {"print": lambda *values: tables.append(values[0])})
    if axis == "calibration":
        assert tables[-1].set_index("method")["coverage"]["prior"] == study.own.results["prior"][1]["coverage"]
    else:
        drawn, remade = (table.sort_values([axis, "method"])["rmse"] for table in (study.table(), tables[-1]))
        np.testing.assert_allclose(drawn, remade, rtol=1e-12)


def printed_by_script(scene, **view):
    store, printed = Store(scene, print), []
    store.param.update(view)
    exec(as_python(store), {"print": lambda *values: printed.append(values)})
    return printed


def test_the_copied_script_remakes_the_tab_on_show():
    scene = PAPER.replace(methods=["prior"], iterations=3, replicates=50)
    last = printed_by_script(scene, tab="inside-vbl")[-1][0]
    assert Replay(scene).picture(3, True).summary.partition(" · ")[2] in last

    choices = {"bootstraps.method": "tau", "bootstraps.shown": ["ifb"]}
    [(name, _, area)] = printed_by_script(scene, tab="bootstraps", choices=choices)
    assert area == clouds.solve(clouds.Request(scene, "tau", ("ifb",), True), ["ifb"])[name].area

    *_, (own,), (pinned,) = printed_by_script(scene, axis="calibration", pinned=scene.replace(seed=5))
    assert (own.split("\n")[1].split()[1], pinned.split("\n")[1].split()[1]) == ("0", "5")


def test_the_copied_script_remakes_a_plan(monkeypatch):
    monkeypatch.setattr(planning, "check_by_simulation", partial(planning.check_by_simulation, places=4, trials=2))
    hall = Scenario.load("uwb-hall")
    assert printed_by_script(hall, tab="plan")[0] == ("bound", planning.FloorMap(hall).summary)
