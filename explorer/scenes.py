"""The scenes that the page offers."""

from functools import cache

from engine import Scenario
from engine.scenario import BUILT_IN


@cache
def built_in_scenes() -> list[Scenario]:
    return [Scenario.load(name) for name in sorted(BUILT_IN, reverse=True)]
