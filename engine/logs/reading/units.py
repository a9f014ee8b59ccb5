"""Whether the ranges and the anchors can be in the units they were read in."""

import numpy as np
import pandas as pd

from engine.arrays import Floats
from engine.errors import InputError
from engine.logs.log import Log
from engine.logs.reading.options import quote

SAMPLE = 40  # fixes
_TURN = np.exp(2j * np.pi * np.arange(128) / 128)
# What the ranges would have to be multiplied by, and the likely cause.
_SUSPECTS = {
    0.001: "Are the ranges in millimetres? Then give --unit mm",
    0.01: "Are the ranges in centimetres? Then give --unit cm",
    0.1: "Are the ranges in decimetres? Then give --unit dm",
    0.3048: "Are the ranges in feet? Then give --unit ft",
    10.0: "Check --unit and --anchor-unit",
    100.0: "Check --unit or, if the anchors are in centimetres, give --anchor-unit cm",
    1000.0: "Check --unit or, if the anchors are in millimetres, give --anchor-unit mm",
}


def check_units(log: Log, unit_stated: bool) -> None:
    """Stop if no position fits the ranges as read, and one does at another scale.

    Long ranges alone prove nothing: a tag may be 50 m from a 2 m cluster. Their differences must fit the cluster too.
    A stated unit is overruled only where it is impossible.
    """
    fixes = _sample(log)
    misfit = _misfit(fixes, 1.0)
    if misfit > (1.0 if unit_stated else 0.1):
        # One or two wild ranges can make a fix or two look like feet.
        suspects = [each for each in _SUSPECTS if len(fixes) >= 5 or not 0.1 <= each <= 10]
        misfits = {factor: _misfit(fixes, factor) for factor in suspects}
        # Shrunk too far, a distant tag's ranges fit the middle of the cluster: take the least change that fits.
        fitting = [each for each in suspects if misfits[each] <= 1.5 * min(misfits.values()) + 0.03]
        factor = min(fitting, key=lambda each: abs(np.log(each)))
        sizes = f"Ranges of about {np.median(log.values):,.4g} m do not fit anchors that span {span(log):,.4g} m"
        if misfits[factor] < min(misfit / 3, 0.7):
            advice = "Check the header's unit and --unit" if unit_stated and factor < 1 else _SUSPECTS[factor]
            confirm = " If they are metres after all, give --unit m." * (misfit <= 1.0)
            raise InputError(f"{sizes}, but they would if multiplied by {factor:g}. {advice}.{confirm}")
        if misfit > (3 if len(fixes) >= 5 else 300):
            raise InputError(
                f"{sizes}, in any usual unit. Check the columns that were read (--columns) and, "
                "if the anchors are in degrees, call their columns lat and lon."
            )

    typical = pd.Series(log.values).groupby(log.anchor_index).agg(["median", "size"])
    limit = 30 * (span(log) + abs(typical["median"].quantile(0.5, interpolation="lower")))
    for anchor, (median, _) in typical[(typical["median"] > limit) & (typical["size"] >= 10)].iterrows():
        raise InputError(
            f"The ranges to {quote(log.anchor_names[anchor])} are about {median:,.6g} m, far beyond the others'. State "
            "their unit in the header, name a failure code with --missing, or leave the anchor out with --ignore."
        )


def span(log: Log) -> float:
    return float(np.hypot(*np.ptp(log.anchors, axis=0)))


def _sample(log: Log) -> list[tuple[np.ndarray, Floats, Floats]]:
    """For fixes spread through the log: up to eight anchors as complex numbers, their heights and their ranges."""
    present = np.unique(log.fix_index)
    chosen = np.isin(log.fix_index, present[:: max(len(present) // SAMPLE, 1)])
    links = pd.Series(log.values[chosen]).groupby([log.fix_index[chosen], log.anchor_index[chosen]]).median()
    places = log.anchors @ np.array([1, 1j])
    heights = np.zeros(len(places)) if log.heights is None else log.heights
    fixes: list[tuple[np.ndarray, Floats, Floats]] = []
    for _, ranges in links.groupby(level=0):
        anchors = ranges.index.get_level_values(1).to_numpy()[:8]
        if (places[anchors] != places[anchors[0]]).any():
            fixes.append((places[anchors] - places[anchors[0]], heights[anchors], np.asarray(ranges, np.float64)[:8]))
    return fixes


def _misfit(fixes: list[tuple[np.ndarray, Floats, Floats]], factor: float) -> float:
    """The typical fix's least mean residual, without its worst quarter, as a share of the geometry's size."""
    misfits = []
    for places, heights, ranges in fixes:
        lengths, least = ranges * factor, np.inf
        for above in (heights, heights - heights.min(), heights - heights.mean()):  # the tag's height is unknown
            radii = np.sqrt(np.maximum(lengths**2 - above**2, 0))
            candidates = (places[:, None] + radii[:, None] * _TURN).reshape(-1, 1)
            residuals = np.sort(np.abs(np.hypot(np.abs(candidates - places), above) - lengths), axis=1)
            least = min(least, residuals[:, : len(places) - len(places) // 4].mean(axis=1).min())
        extent = np.abs(places[:, None] - places).max()
        misfits.append(least / max(min(extent, np.abs(lengths).mean()), extent * 1e-4, 1e-12))
    return float(np.quantile(misfits, 0.5, method="lower")) if misfits else 0.0
