"""Whether the ranges and the anchors can be in the units they were read in."""

import numpy as np
import pandas as pd

from engine.errors import InputError
from engine.logs.log import Log
from engine.logs.reading.options import METRES, quote
from engine.logs.reading.plausibility import log_plausibility
from engine.logs.reading.rough_fit import Fix, least_residual, sample_fixes, span

# What the ranges would have to be multiplied by, and the likely cause.
_SUSPECTS = {
    0.001: "Are the ranges in millimetres? Then give --unit mm",
    0.01: "Are the ranges in centimetres? Then give --unit cm",
    0.0254: "Are the ranges in inches? Then give --unit in",
    0.1: "Are the ranges in decimetres? Then give --unit dm",
    0.3048: "Are the ranges in feet? Then give --unit ft",
    1 / 0.3048: "Are the anchors in feet? Then give --anchor-unit ft",
    10.0: "Check --unit and --anchor-unit",
    100.0: "Check --unit or, if the anchors are in centimetres, give --anchor-unit cm",
    1000.0: "Check --unit or, if the anchors are in millimetres, give --anchor-unit mm",
}
_FITS = 0.7  # the largest misfit at which a unit is suggested
_WEIGHED = 12  # fixes
_WIFI_OFFSETS = [0.0, -1.5, -3.0, -4.5, -6.0, -8.0]  # metres by which an uncalibrated radio may read short


def check_units(log: Log, unit_stated: bool, anchor_unit_stated: bool) -> None:
    """Stop if no position fits the ranges as read, and one does at another scale.

    Long ranges alone prove nothing: a tag may be 50 m from a 2 m cluster. Their differences must fit the cluster too.
    A stated unit is overruled only where it is impossible.
    """
    fixes = sample_fixes(log)
    misfit = _misfit(fixes, 1.0)
    sizes = f"Ranges of about {np.median(log.values):,.4g} m do not fit anchors that span {span(log):,.4g} m"
    is_hopeless = misfit > (3 if len(fixes) >= 5 else 300)
    factor = _gross_factor(fixes, misfit) if misfit > (1.0 if unit_stated else 0.1) else None
    # Walls can mimic ranges that are a few times too long, and a radio's offset ranges that are too short.
    if factor is None or (0.1 <= factor < 1 and misfit <= 1.0) or (factor > 1 and (factor <= 10 or misfit <= 3)):
        suspected = factor is not None
        near = _near_factor(fixes, unit_stated, anchor_unit_stated, suspected)
        if near is None and _misfit(fixes, METRES["ft"]) < misfit / 2:
            near = _near_factor([fix.without_remote() for fix in fixes], unit_stated, anchor_unit_stated, suspected)
        factor = near or (factor if is_hopeless else None)
    if factor is not None:
        is_stated = unit_stated if factor < 1 else anchor_unit_stated
        advice = "Check the headers' units, --unit and --anchor-unit" if is_stated else _SUSPECTS[factor]
        of_anchors = 1 < factor <= 10
        option = "--anchor-unit" if of_anchors else "--unit"
        confirm = f" If they are metres after all, give {option} m." * (not is_stated and (misfit <= 1.0 or of_anchors))
        raise InputError(f"{sizes}, but they would if multiplied by {factor:.4g}. {advice}.{confirm}")
    if is_hopeless:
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


def _gross_factor(fixes: list[Fix], misfit: float) -> float | None:
    # One or two wild ranges can make a fix or two look like feet.
    suspects = [each for each in _SUSPECTS if len(fixes) >= 5 or not 0.1 <= each <= 10]
    misfits = {factor: _misfit(fixes, factor) for factor in suspects}
    if misfits[METRES["in"]] > misfits[METRES["cm"]] / 3:  # inches are rare, and much like centimetres
        del misfits[METRES["in"]]
    # Shrunk too far, a distant tag's ranges fit the middle of the cluster: take the least change that fits.
    fitting = [each for each in misfits if misfits[each] <= 1.5 * min(misfits.values()) + 0.03]
    factor = min(fitting, key=lambda each: abs(np.log(each)))
    return factor if misfits[factor] < min(misfit / 3, _FITS) else None


def _near_factor(fixes: list[Fix], unit_stated: bool, anchor_unit_stated: bool, suspected: bool) -> float | None:
    """Feet can pass for a tag outside the anchors, or for blocked paths. So weigh how probable each reading is."""
    fixes = [fix for fix in fixes if len(fix.ranges) >= 3]
    fixes = fixes[:: len(fixes) // _WEIGHED + 1]
    if not fixes:
        return None
    reach = np.median([fix.ranges.mean() / fix.extent for fix in fixes])  # about 0.5 among the anchors
    nearest = np.array([fix.ranges.min() for fix in fixes])
    places = len(fixes) if nearest.std() > 0.1 * abs(nearest.mean()) else 1
    if reach > 0.9 and not unit_stated:
        factors, offsets, margin = (METRES["ft"], METRES["dm"]), [0.0], 2 / places + (not suspected)
    elif reach < 0.3 and not anchor_unit_stated:
        factors, offsets, margin = (1 / METRES["ft"], 10.0), _WIFI_OFFSETS, 2 + 3 / places
    else:
        return None
    scores = {
        factor: max(log_plausibility(fixes, factor), log_plausibility(fixes, factor, _WIFI_OFFSETS[1]) - 1 - 2 / places)
        for factor in factors
    }
    best = max(scores, key=lambda factor: scores[factor])
    is_likelier = all(scores[best] > log_plausibility(fixes, 1.0, offset) + margin for offset in offsets)
    return best if is_likelier and _misfit(fixes, best) < _FITS else None


def _misfit(fixes: list[Fix], factor: float) -> float:
    """The typical fix's least mean residual, without its worst quarter, as a share of the geometry's size."""
    misfits = []
    for fix in fixes:
        lengths, extent = fix.ranges * factor, fix.extent
        least = least_residual(fix.places, fix.heights, lengths, spared=len(fix.places) // 4)
        misfits.append(least / max(min(extent, np.abs(lengths).mean()), extent * 1e-4, 1e-12))
    return float(np.quantile(misfits, 0.5, method="lower")) if misfits else 0.0
