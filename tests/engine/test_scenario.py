import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import multivariate_normal

from engine import InputError, Scenario
from engine.regions import Ellipse
from tests.strategies import scenes

STORED = Path(__file__).parents[1] / "fixtures" / "scenario-v1.json"
ANCHORS = [{"x": 0, "y": 0}]


def test_a_version_1_file_opens_whole():
    """The fixture is never rewritten: every later release must read it."""
    stored = json.loads(STORED.read_text(encoding="utf-8"))
    opened = Scenario.load(STORED).model_dump(mode="json")
    assert {key: opened[key] for key in stored} == stored


@given(scenes())
def test_saving_and_opening_give_back_the_same_scenario(scene):
    assert Scenario.parse(scene.to_json().encode()) == scene


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_opens_as_windows_saves_it(encoding):
    assert Scenario.parse(STORED.read_text(encoding="utf-8").replace("\n", "\r\n").encode(encoding)).name == "Halle Süd"


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"colour": 1}, "colour: unknown key"),
        ({"nlos_ratio": 1.5}, "nlos_ratio"),
        ({"u": float("nan")}, "u: "),
        ({"k": 10**9}, "k: "),
        ({"version": 2, "novel": 1}, "version: 2 is newer"),
        ({"anchors": []}, "anchors"),
        ({"anchors": [[0, 0], [1, 1]]}, "^anchors: each is an object"),
        ({"anchors": [{"x": 0}]}, "anchors.0.y"),
        ({"anchors": [{"name": "A", "x": 0, "y": 0}] * 2}, "'A' is used 2 times"),
        ({"walls": [[0, 0, 1, 1]]}, 'nlos_per must be "link"'),
    ],
)
def test_a_mistake_is_named(changes, cause):
    with pytest.raises(InputError, match=cause):
        Scenario.parse(json.dumps({"anchors": ANCHORS, **changes}).encode())


_json = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from(["x", "y", "name", "u"]), inner),
    max_leaves=8,
)


@given(st.dictionaries(st.sampled_from(list(Scenario.model_fields)), _json, max_size=3))
def test_any_content_gives_a_scenario_or_a_message(changes):
    try:
        assert Scenario.parse(json.dumps({"anchors": ANCHORS, **changes}).encode()).anchors
    except InputError as error:
        assert str(error)


@pytest.mark.parametrize("content", [b"", b"[" * 100_000, b" " * 3_000_000, b"\x89PNG\x00\xff"], ids=len)
def test_what_is_no_scenario_is_refused(content):
    with pytest.raises(InputError, match="scenario file"):
        Scenario.parse(content)


def test_estimators_are_told_neither_the_seed_nor_the_walls():
    hall = Scenario.load("uwb-hall")
    assert repr(hall.assumptions) == repr(hall.replace(seed=5, walls=[]).assumptions)


def test_an_ellipse_holds_its_share_of_a_gaussian():
    ellipse = Ellipse(np.array([5e5, 4e6]), np.array([[9.0, 4], [4, 3]]))
    points = multivariate_normal(ellipse.centre, ellipse.covariance, seed=0).rvs(10_000)
    assert np.mean([ellipse.contains(point, 0.9) for point in points]) == pytest.approx(0.9, abs=0.01)
    [ring] = ellipse.outline(0.9)
    assert [ellipse.level_at(point) for point in ring] == pytest.approx([0.9] * len(ring))
    x, y = (ring - ellipse.centre).T
    assert abs(x[:-1] @ y[1:] - x[1:] @ y[:-1]) / 2 == pytest.approx(ellipse.area(0.9), rel=0.005)


def test_the_engine_imports_nothing_of_the_page():
    script = """
import importlib, pkgutil, sys, engine
for module in pkgutil.walk_packages(engine.__path__, "engine."):
    importlib.import_module(module.name)
print(*{name.split(".")[0] for name in sys.modules})"""
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "numba" in loaded
    assert not {"panel", "bokeh", "holoviews", "explorer"} & set(loaded)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [('"u": 1, "u": 400', "'u' is given 2 times"), ('"version": "one"', "version"), ('"version": "2"', "version"),
     ('"version": 1' + "0" * 400, "version")],
)  # fmt: skip
def test_repeated_keys_and_odd_versions_are_named(keys, cause):
    with pytest.raises(InputError, match=cause):
        Scenario.parse(f'{{"anchors": [{{"x": 0, "y": 0}}], {keys}}}'.encode())
