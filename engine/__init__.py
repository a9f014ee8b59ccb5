"""rangelab's numbers. Nothing here imports Panel, Bokeh, HoloViews or the explorer."""

from engine.assumptions import Assumptions, Channel, Options, Prior
from engine.bounds import bcrb
from engine.errors import InputError
from engine.estimate import Estimate
from engine.estimators.registry import locate
from engine.ranges import Ranges
from engine.scenario import Scenario
from engine.simulation import simulate
from engine.studies.sweep import sweep

__all__ = [
    "Assumptions", "Channel", "Estimate", "InputError", "Options", "Prior", "Ranges", "Scenario",
    "bcrb", "locate", "simulate", "sweep",
]  # fmt: skip
