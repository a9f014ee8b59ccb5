"""How well any position fits a fix's ranges: enough to tell that a file was misread, with nothing to compile."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from engine.arrays import Floats
from engine.logs.log import Log

_SAMPLE = 40  # fixes
_TURN = np.exp(2j * np.pi * np.arange(128) / 128)


class Fix(NamedTuple):
    places: np.ndarray  # of up to eight anchors, as complex numbers
    heights: Floats
    ranges: Floats

    @property
    def extent(self) -> float:
        return float(np.abs(self.places[:, None] - self.places).max())

    def without_remote(self) -> "Fix":
        """One far anchor would set the extent, beside which the others' misfit looks like noise."""
        apart = np.abs(self.places - complex(np.median(self.places.real), np.median(self.places.imag)))
        near = apart <= 4 * np.median(apart)
        return Fix(*(each[near] for each in self)) if len(set(self.places[near])) >= 3 else self


def span(log: Log) -> float:
    return float(np.hypot(*np.ptp(log.anchors, axis=0)))


def sampled(log: Log) -> Log:
    """Only the ranges of some fixes, spread through the log."""
    present = np.unique(log.fix_index)
    kept = np.isin(log.fix_index, present[:: max(len(present) // _SAMPLE, 1)])
    return log.select(kept)


def sample_fixes(log: Log) -> list[Fix]:
    log = sampled(log)
    links = pd.Series(log.values).groupby([log.fix_index, log.anchor_index]).median()
    places = log.anchors @ np.array([1, 1j])
    heights = np.zeros(len(places)) if log.heights is None else log.heights
    fixes = []
    for _, ranges in links.groupby(level=0):
        anchors = ranges.index.get_level_values(1).to_numpy()[:8]
        if (places[anchors] != places[anchors[0]]).any():
            fixes.append(Fix(places[anchors] - places[anchors[0]], heights[anchors], np.asarray(ranges, float)[:8]))
    return fixes


def least_residual(places: np.ndarray, heights: Floats, ranges: Floats, spared: int) -> float:
    """The mean residual, without the `spared` worst, at the best of many points on the circles."""
    least = np.inf
    for above in (heights, heights - heights.min(), heights - heights.mean()):  # the tag's height is unknown
        radii = np.sqrt(np.maximum(ranges**2 - above**2, 0))
        candidates = (places[:, None] + radii[:, None] * _TURN).reshape(-1, 1)
        residuals = np.sort(np.abs(np.hypot(np.abs(candidates - places), above) - ranges), axis=1)
        least = min(least, residuals[:, : len(places) - spared].mean(axis=1).min())
    return least
