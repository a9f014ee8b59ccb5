"""What a log says about each of its anchors."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from engine.arrays import Floats
from engine.logs.learning import learn_site
from engine.logs.log import Log
from engine.logs.misplacement import LEAST_FIXES, Mend, blocked_shares, find_faults
from engine.logs.site import Site
from engine.logs.solution import Pulse, Solution

_COLUMNS = ["anchor", "fixes", "blocked", "offset", "offset_std", "verdict", "note", "x", "y", "swapped_with"]
_FIXES = 1000  # from which the blocked shares are counted
_LOOSE = 3.0  # an anchor that the others place no better than this many clear spreads cannot be checked
_MOST_TO_MIRROR = 12  # the others must all stand in one line
_DOUBTS = {
    "or an offset": ("suspect", "its radio has an offset of its own"),
    "or walls": ("cannot tell", "walls lengthen most of its ranges"),
}


def diagnose(log: Log, solution: Solution, progress: Pulse = lambda: None) -> pd.DataFrame:
    """A row per anchor. `verdict` is `fine`, `misplaced`, `swapped`, `suspect`, `cannot tell` or `not heard`.

    `note` gives the reason in a sentence; `x` and `y` are where a misplaced or swapped anchor seems to be. `blocked` is
    the share of its links that are blocked and `offset` how much too long its clear ranges are, once faults are mended.
    `progress` is called between short steps of the work, and may stop it by raising.
    """
    names, scaled = log.anchor_names, solution.scaled
    counts = np.bincount(solution.links.anchor_index, minlength=len(names))
    rows: list[dict[str, Any]] = [{"anchor": name, "fixes": count} for name, count in zip(names, counts, strict=True)]
    if len(scaled.solvable):
        site = solution.site or learn_site(scaled, solution.height, progress=lambda _: progress())
        mends, site, doubts = find_faults(site, progress)
        blocked, offset_stds = blocked_shares(site, scaled.sample(_FIXES), progress), site.anchor_offset_stds
        for anchor, row in enumerate(rows):
            row |= {
                "blocked": blocked[anchor],
                "offset": site.anchor_offsets[anchor],
                "offset_std": offset_stds[anchor],
            }
            row |= _without_fault(anchor, doubts[anchor], log, site)
        for mend in mends:
            for anchor, finding in _findings(mend, log, site).items():
                rows[anchor] |= finding
    for anchor in np.flatnonzero(counts == 0).tolist():
        rows[anchor] = {"anchor": names[anchor], "fixes": 0, "verdict": "not heard", "note": "It has no ranges."}
    table = pd.DataFrame(rows, columns=_COLUMNS).astype({"verdict": object, "note": object, "swapped_with": object})
    return table.fillna({"verdict": "cannot tell", "note": "No fix could be located.", "swapped_with": ""})


def _without_fault(anchor: int, doubt: float, log: Log, site: Site) -> dict[str, Any]:
    if doubt > _LOOSE * site.clear_std:
        note = f"Checking its place needs {LEAST_FIXES} or more fixes, well spread, that also hear three other anchors."
        return {"verdict": "cannot tell", "note": note}
    note = "No other place fits its ranges clearly better."
    if twins := [log.anchor_names[twin] for twin in _mirror_twins(anchor, site)]:
        note += f" A swap with {' or '.join(twins)} would only mirror the map, which no log can show."
    return {"verdict": "fine", "note": note}


def _mirror_twins(anchor: int, site: Site) -> list[int]:
    """The anchors that are as far as this one from each of the rest."""
    heard = np.flatnonzero(np.bincount(site.log.links.anchor_index))
    places = site.log.anchors[:, :2] * site.log.unit
    if len(heard) > _MOST_TO_MIRROR:
        return []
    differ = np.abs(cdist(places[heard], places[heard]) - cdist(places[[anchor]], places[heard])) > site.clear_std
    return [twin for twin in heard[differ.sum(axis=1) <= 2].tolist() if twin != anchor]


def _findings(mend: Mend, log: Log, site: Site) -> dict[int, dict[str, Any]]:
    story = _story(mend, log, site)
    if mend.proof in _DOUBTS:
        verdict, other_story = _DOUBTS[mend.proof]
        return {mend.anchors[0]: {"verdict": verdict, "note": f"Either {story}, or {other_story}."}}
    if rivals := mend.rivals:
        stories = ", or ".join(_story(each, log, site) for each in rivals)
        finding = {"verdict": "suspect", "note": f"Either {story}, or {stories}; the log cannot tell which."}
        return {anchor: finding for each in (mend, *rivals) for anchor in each.anchors}
    findings = {}
    for anchor, other, (x, y) in zip(mend.anchors, mend.anchors[::-1], _in_metres(mend, site), strict=True):
        kind = {"verdict": "swapped", "swapped_with": log.anchor_names[other]}
        findings[anchor] = {"x": x, "y": y, "note": f"It seems that {story}."}
        findings[anchor] |= {"verdict": "misplaced"} if anchor == other else kind
    return findings


def _story(mend: Mend, log: Log, site: Site) -> str:
    names = [log.anchor_names[anchor] for anchor in mend.anchors]
    if len(names) == 2:
        return f"{names[0]} and {names[1]} are swapped"
    shift = np.hypot(*(_in_metres(mend, site)[0] - log.anchors[mend.anchors[0]]))
    return f"{names[0]} is about {shift:,.{1 if shift > 1 else 2}f} m from its listed place"


def _in_metres(mend: Mend, site: Site) -> Floats:
    return mend.places[:, :2] * site.log.unit + site.log.origin[:2]
