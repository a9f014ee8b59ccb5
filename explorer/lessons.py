"""Lessons: one TOML file each, with its text and its scene."""

import tomllib
from importlib.resources import files
from importlib.resources.abc import Traversable
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from engine import InputError, Scenario
from engine.validation import Model
from explorer.limits import check_scene
from explorer.state import Store
from explorer.views.explore.study import AXES
from explorer.views.scales import CONTROLS


class Evidence(Model):
    """A figure that the answer quotes. The tests measure it."""

    figure: Literal["rmse", "coverage", "area", "bcrb"]
    method: str = "prior"
    change: dict[str, Any] = Field(default_factory=dict)
    about: float


class Lesson(Model):
    title: str
    idea: str
    equation: str  # in the part of TeX that Matplotlib sets
    question: str
    choices: tuple[str, ...] = Field(min_length=2)
    correct: str
    experiment: str
    answer: str
    controls: tuple[str, ...] = ()
    axis: str = "u"
    circles: bool = False
    evidence: tuple[Evidence, ...] = ()
    scene: Scenario

    @model_validator(mode="after")
    def _check(self) -> Self:
        check_scene(self.scene)
        for key, values, allowed in [
            ("correct", [self.correct], self.choices),
            ("controls", self.controls, CONTROLS),
            ("axis", [self.axis], AXES),
        ]:
            if unknown := set(values) - set(allowed):
                raise ValueError(f"{key}: {unknown.pop()!r} is not one of {', '.join(allowed)}")
        return self


LESSONS: dict[str, Lesson] = {}


def end_with_scene(store: Store) -> None:
    """Another scene, or an Undo past a lesson's start, must not be left beside this lesson's text."""

    def follow(event: Any) -> None:
        if store.lesson in LESSONS and event.old.name == LESSONS[store.lesson].title != event.new.name:
            key = next((key for key, lesson in LESSONS.items() if lesson.title == event.new.name), "")
            store.param.update(lesson=key, answered=False, show_circles=key in LESSONS and LESSONS[key].circles)

    store.param.watch(follow, "origin")


def add_lessons(folder: Traversable) -> None:
    """In the order of their file names."""
    found = sorted((file for file in folder.iterdir() if file.name.endswith(".toml")), key=lambda file: file.name)
    if not found:
        raise InputError(f"{folder} holds no lesson: each is a .toml file.")
    for file in found:
        try:
            LESSONS[file.name.removesuffix(".toml")] = Lesson.of(tomllib.loads(file.read_text(encoding="utf-8-sig")))
        except ValueError as error:
            raise InputError(f"Lesson {file.name}: {error}") from None


add_lessons(files("rangelab_assets") / "lessons")
