import sys

import numpy as np
import pytest

from engine import InputError, Scenario, locate, simulate
from engine.estimators.plugins import load_plugins
from engine.estimators.registry import METHODS

SCENE = Scenario.load("vbl-paper")
HEADER = "from engine import Estimate\ndef mine(ranges, assumptions, options, rng):\n    "


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())

    def write_and_load(code):
        (tmp_path / "mine.py").write_text(code)
        return load_plugins([tmp_path / "mine.py"])

    yield write_and_load
    METHODS.pop("mine", None)


def answer():
    return locate(simulate(SCENE)[0], SCENE.assumptions, "mine")


def test_only_the_files_own_estimators_are_added(load):
    helpers = "from engine.estimators.prior import prior\ndef helper(ranges, a, b, c): pass\n"
    assert load(helpers + HEADER + "return 1, 2") == ["mine"]
    assert answer().position.tolist() == [1, 2]
    assert not METHODS["mine"].live


def test_it_may_import_a_file_beside_it(load, tmp_path):
    (tmp_path / "my_neighbour.py").write_text("PLACE = 5, 6")
    load("from my_neighbour import PLACE\n" + HEADER + "return PLACE")
    assert answer().position.tolist() == [5, 6]


@pytest.mark.parametrize("method", ["bayes", "vbl", "em", "mm", "mcmc"])
def test_it_may_hand_on_all_of_a_built_in_methods_answer(load, method):
    load("from engine import locate\n" + HEADER + f"return locate(ranges, assumptions, {method!r})")
    assert answer().position.tolist() == locate(simulate(SCENE)[0], SCENE.assumptions, method).position.tolist()


def test_loading_again_takes_the_edit(load):
    load(HEADER + "return 1, 2")
    load(HEADER + "return Estimate([3, 4], covariance=[[1, 0], [0, 1]])")
    assert answer().region.level_at(np.array([3, 5])) == pytest.approx(1 - np.exp(-0.5))


@pytest.mark.parametrize(("ending", "mark", "x"), [("", "uses the prior", 1), ("mine.uses_prior = False", "", 0)])
def test_the_mark_says_whether_it_is_given_the_prior(load, ending, mark, x):
    load(HEADER + f"return assumptions.prior is not None, 0\n{ending}")
    assert (METHODS["mine"].advantage, answer().position[0]) == (mark, x)


def test_it_cannot_change_what_other_methods_see(load):
    load(HEADER + "ranges.anchors[:] = ranges.values[:] = assumptions.prior.mean[:] = 7; return 0, 0")
    ranges, _ = simulate(SCENE)
    assert locate(ranges, SCENE.assumptions, "mine").solved
    assert 7 not in [*ranges.values, *ranges.anchors.flat, *SCENE.assumptions.prior.mean]


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("return 1 / 0", "ZeroDivisionError: division by zero (mine.py, line 3)"),
        ("raise SystemExit", "SystemExit"),
        ("pass", "finite (x, y)"),
        ("return 1, 2, 3", "finite (x, y)"),
        ("return float('nan'), 0", "finite (x, y)"),
        ("return Estimate((0, 0), covariance=4)", "covariance must have shape (2, 2), not ()"),
        ("return Estimate((0, 0), covariance=[[1, 2], [2, 1]])", "negative variance"),
        ("return (0, 0), [[1, 0], [0, 1]]", "return an Estimate"),
        ("return Estimate((0, 0), [[1, 0], [0, 1]])", "second field is its status"),
        ("return Estimate((0, 0), samples=rng.random((2, 50)))", "samples must have shape"),
        ("return Estimate((0, 0), link_nlos=ranges.values)", "link_nlos must have shape (5,), not (50,)"),
        ("return Estimate((0, 0), 'ambiguous', second_position=(0, float('inf')))", "second_position must be finite"),
        ("return Estimate((0, 0), region='round')", "level_at"),
    ],
)
def test_a_bad_answer_is_a_failure_with_its_reason(load, body, reason):
    load(HEADER + body)
    assert not answer().solved
    assert reason in answer().message


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("def mine(:", "SyntaxError.*line 1"),
        ("\nimport absent_library", "absent_library.*line 2"),
        ("def mine(ranges): pass", "needs a function"),
        ("def vbl(ranges, assumptions, options, rng): pass", "built-in"),
        ("\0", "mine.py"),
    ],
)
def test_a_broken_file_is_refused_with_its_cause(load, code, reason):
    with pytest.raises(InputError, match=reason):
        load(code)


def test_two_files_may_not_share_a_name(load, tmp_path):
    load(HEADER + "return 1, 2")
    (tmp_path / "other.py").write_text(HEADER + "return 3, 4")
    with pytest.raises(InputError, match="also defines mine"):
        load_plugins([tmp_path / "mine.py", tmp_path / "other.py"])
    with pytest.raises(InputError, match="No such file"):
        load_plugins([tmp_path / "absent.py"])
