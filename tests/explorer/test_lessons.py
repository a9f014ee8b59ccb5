import re

import numpy as np
import pytest

from engine import InputError, bcrb
from engine.bounds import bound_covariance
from engine.studies.trials import run_trials
from explorer import lessons
from explorer.lessons import LESSONS, add_lessons
from explorer.views.lessons import _typeset


def is_slow(evidence):
    return evidence.change.get("bootstrap") == "classical"


def margin(evidence):
    """The quoted figures are those of 1,000 trials. Where that is too slow, a median area is rougher."""
    return {"abs": 2} if evidence.figure == "coverage" else {"rel": 0.25 if is_slow(evidence) else 0.05}


def measure(lesson, evidence):
    scene = lesson.scene.replace(**evidence.change)
    if evidence.figure == "bcrb":
        return bcrb(scene)
    trials = 150 if is_slow(evidence) else 1000
    value = run_trials(scene, [evidence.method], 0, trials)[evidence.method].summary()[evidence.figure]
    return 100 * value if evidence.figure == "coverage" else value


@pytest.mark.parametrize("key", LESSONS)
def test_the_scene_shows_the_figures_that_the_answer_quotes(key):
    lesson = LESSONS[key]
    quoted = {float(number.replace(",", "")) for number in re.findall(r"\d[\d,]*(?:\.\d+)?", lesson.answer)}
    assert lesson.evidence
    assert {evidence.about for evidence in lesson.evidence} <= quoted
    expected = [pytest.approx(each.about, **margin(each)) for each in lesson.evidence]
    assert [measure(lesson, evidence) for evidence in lesson.evidence] == expected


def test_anchors_due_north_leave_east_and_west_uncertain():
    lesson = LESSONS["2-geometry"]
    east, north = np.diag(bound_covariance(lesson.scene.replace(**lesson.evidence[1].change)))
    assert east > 20 * north


@pytest.mark.parametrize("key", LESSONS)
def test_the_equation_is_typeset(key):
    assert "<path" in _typeset(LESSONS[key].equation)


def test_a_lecturer_adds_a_lesson_and_is_told_of_a_mistake(tmp_path, monkeypatch):
    monkeypatch.setattr(lessons, "LESSONS", {})
    source = (lessons.files("rangelab_assets") / "lessons" / "1-circles.toml").read_text(encoding="utf-8")
    (tmp_path / "mine.toml").write_text(source, encoding="utf-8")
    add_lessons(tmp_path)
    assert {"mine": LESSONS["1-circles"]} == lessons.LESSONS
    (tmp_path / "mine.toml").write_text(source.replace('"los_std"]', '"noise"]'), encoding="utf-8")
    with pytest.raises(InputError, match=r"mine\.toml: controls: 'noise' is not one of"):
        add_lessons(tmp_path)
