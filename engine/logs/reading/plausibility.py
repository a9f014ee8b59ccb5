"""How probable a log's ranges are if they are multiplied by a factor. Coarse, and with nothing to compile."""

from collections.abc import Sequence

import numpy as np
from scipy.special import logsumexp

from engine.arrays import Floats
from engine.logs.reading.rough_fit import Fix

_SPREADS = np.array([0.01, 0.03, 0.08, 0.2])  # of a clear range, as shares of the anchors' extent
_LOG_SPREAD_PRIOR = np.log([0.55, 0.3, 0.12, 0.03])
_RINGS = np.array([-40, -24, -14, -8, -4, -2.5, -1, 0, 1, 2.5, 5])  # their edges, in spreads from the least range
_TURN = np.exp(2j * np.pi * np.arange(192) / 192)
_BLOCKED, _EXCESS = 0.25, 6.0  # the share of links, and their scale in spreads
_FAR_OUT = 0.1  # the chance that a tag is not among its anchors


def log_plausibility(fixes: Sequence[Fix], factor: float, offset: float = 0.0) -> float:
    """The mean fix's log marginal likelihood, at the best spread and tag's height. `offset` is in metres."""
    scores = np.mean([_of_fix(fix, fix.ranges * factor - offset) for fix in fixes], axis=0)
    jacobian = np.log(factor) * np.mean([len(fix.ranges) for fix in fixes])
    return float((scores + _LOG_SPREAD_PRIOR / len(fixes)).max() + jacobian)


def _of_fix(fix: Fix, ranges: Floats) -> Floats:
    """(2, spreads) for a tag at height 0, and for one that is level with the lowest anchor."""
    on_floor = _on_rings(fix, ranges, fix.heights)
    return np.array(
        [on_floor, _on_rings(fix, ranges, fix.heights - fix.heights.min()) if fix.heights.min() else on_floor]
    )


def _on_rings(fix: Fix, ranges: Floats, above: Floats) -> Floats:
    """For each spread, the integral over rings about the nearest anchor."""
    places, nearest, spreads = fix.places, ranges.argmin(), (_SPREADS * fix.extent)[:, None, None]
    edges = np.maximum(max(ranges[nearest], abs(above[nearest])) + _RINGS[:, None] * spreads, 0)
    edges = np.sqrt(np.maximum(edges**2 - above[nearest] ** 2, 0))
    points = places[nearest] + (edges[:, 1:] + edges[:, :-1]) / 2 * _TURN  # (spreads, rings, angles)
    apart = points - places[:, None, None, None]
    distances = np.sqrt(apart.real**2 + apart.imag**2 + above[:, None, None, None] ** 2)
    errors = (ranges[:, None, None, None] - distances) / spreads
    clear = (1 - _BLOCKED) * 0.368 / (1 + errors**2 / 3) ** 2  # Student's t
    blocked = _BLOCKED * (errors > 0) / _EXCESS / (1 + np.abs(errors) / _EXCESS) ** 2  # Lomax's
    out = np.abs((points - places.mean()) / fix.extent) ** 2
    prior = (1 - _FAR_OUT) * 2.5 * np.exp(-2.5 * out) + _FAR_OUT / 4 / (1 + out) ** 1.25
    mass = prior * np.diff(edges**2, axis=1) / (len(_TURN) * fix.extent**2)
    logs = np.log((clear + blocked).prod(axis=0) * mass + 1e-300) - len(places) * np.log(spreads)
    return np.asarray(logsumexp(logs, axis=(1, 2)))
