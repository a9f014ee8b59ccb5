"""Measured logs: read the files, learn the site, locate every fix, and score the result."""

from engine.logs.log import Log
from engine.logs.reading.measured import MeasuredLog, read_log
from engine.logs.reading.truth import Survey, read_truth
from engine.logs.results import anchor_table, fix_table, link_table
from engine.logs.scoring import Score, score
from engine.logs.solution import Solution
from engine.logs.solving import LOG_METHODS, locate_log

__all__ = [
    "LOG_METHODS", "Log", "MeasuredLog", "Score", "Solution", "Survey",
    "anchor_table", "fix_table", "link_table", "locate_log", "read_log", "read_truth", "score",
]  # fmt: skip
