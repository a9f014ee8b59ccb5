"""The Fisher information that each anchor adds at each place, and the bound that follows.

This is the bound of `engine.bounds` with no prior on the target. A link's direction g is then known, its anchor's
error counts only along g, and the link is worth one number w. Eliminating the errors' unknown means leaves

    J = Σ w g gᵀ − (Σ w g)(Σ w g)ᵀ / (Σ w + b),

where b is the precision with which an offset common to all ranges is known. Anchors only add to sums, so one can be
moved or removed without touching the others.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, kernel
from engine.assumptions import Channel
from engine.error_mixture import nominal_mixture
from engine.planning.floor import Floor
from engine.planning.shadows import cast_shadows
from engine.posterior.link_density import link_information
from engine.scenario import Scenario

FEWEST_ANCHORS = 3  # two cannot tell a place from its mirror image
XX, XY, YY, X, Y, WEIGHT, HEARD, CLEAR, SUMS = range(9)  # the rows of `sums`, and their number
_NODES = 65


class Links(NamedTuple):
    """All that a link's worth depends on, besides where its ends are."""

    walls: Floats  # (W, 4)
    reach: float
    heights: Floats  # (M,) above the target
    variances: Floats  # (M, 2, nodes) 1/w of a clear and of a walled link, as |g|² goes from 0 to 1
    offset_precisions: Floats  # (M + 1,) b, by the number of anchors heard


def links_of(scene: Scenario) -> Links:
    layout, channel = scene.layout, scene.assumptions.channel
    variances = np.array([_link_variances(channel, scene.k, u) for u in layout.variances.tolist()])
    precisions = _offset_precisions(channel, scene.k, len(scene.anchors))
    return Links(layout.walls, float(scene.reach or np.inf), layout.heights, variances, precisions)


@lru_cache(maxsize=1024)
def _link_variances(channel: Channel, k: int, u: float) -> Floats:
    from_anchor = u * np.linspace(0, 1, _NODES)
    if channel.nlos_per == "range":
        return np.tile(1 / _range_precisions(channel, k)[0].sum() + from_anchor, (2, 1))
    stds = np.sqrt(channel.los_std**2 / k + from_anchor).tolist()
    shares = (float(channel.nlos_ratio), 1.0)
    return 1 / np.array([[link_information(std, share, float(channel.nlos_mean)) for std in stds] for share in shares])


def _range_precisions(channel: Channel, k: int) -> tuple[Floats, Floats]:
    """On the clear and the blocked mean error: from one link's ranges, and from their priors. The two terms of (88)."""
    shares, _, stds = nominal_mixture(channel)
    return k * shares / stds**2, channel.mean_strength / stds**2


def _offset_precisions(channel: Channel, k: int, anchors: int) -> Floats:
    if channel.nlos_per == "link":
        return np.full(anchors + 1, np.inf)
    data, priors = _range_precisions(channel, k)
    shares = data / data.sum()
    posteriors = np.arange(anchors + 1)[:, None] * data + priors
    return (shares * priors / posteriors).sum(axis=1) / (shares**2 / posteriors).sum(axis=1)


@kernel
def anchor_terms(floor: Floor, links: Links, anchor: int, x: float, y: float, terms: Floats) -> None:
    """Fill `terms`, (SUMS, P), with what this anchor adds to the sums when it stands at (x, y)."""
    depth = np.empty(floor.rows * floor.columns + 1, np.int64)
    cast_shadows(floor, links.walls, x, y, depth)
    xs, ys, cells, table = floor.x, floor.y, floor.cells, links.variances[anchor]
    gx, gy, weight, heard, clear = terms[X], terms[Y], terms[WEIGHT], terms[HEARD], terms[CLEAR]
    rise, reach = links.heights[anchor] ** 2 + 1e-30, links.reach**2
    for p in range(len(xs)):
        dx, dy = xs[p] - x, ys[p] - y
        inverse = 1 / math.sqrt(dx * dx + dy * dy + rise)
        gx[p], gy[p], heard[p] = dx * inverse, dy * inverse, dx * dx + dy * dy <= reach
    for p in range(len(xs)):
        walled = np.uint64(depth[np.uint64(cells[p])] > 0)
        along = (gx[p] ** 2 + gy[p] ** 2) * (_NODES - 1)
        node = np.uint64(min(int(along), _NODES - 2))
        below, above = table[walled, node], table[walled, node + np.uint64(1)]
        weight[p], clear[p] = heard[p] / (below + (along - node) * (above - below)), 0.0 if walled else heard[p]
    xx, xy, yy = terms[XX], terms[XY], terms[YY]
    for p in range(len(xs)):
        w, cosine, sine = weight[p], gx[p], gy[p]
        xx[p], xy[p], yy[p] = w * cosine * cosine, w * cosine * sine, w * sine * sine
        gx[p], gy[p] = w * cosine, w * sine


@kernel
def add_terms(sums: Floats, terms: Floats, sign: float) -> None:
    for row in range(SUMS):
        for p in range(sums.shape[1]):
            sums[row, p] += sign * terms[row, p]


@kernel
def total_sums(floor: Floor, links: Links, positions: Floats) -> Floats:
    """(SUMS, P) over all the anchors."""
    sums, terms = np.zeros((SUMS, len(floor.x))), np.empty((SUMS, len(floor.x)))
    for anchor in range(len(positions)):
        anchor_terms(floor, links, anchor, positions[anchor, 0], positions[anchor, 1], terms)
        add_terms(sums, terms, 1.0)
    return sums


@kernel
def squared_bounds(links: Links, sums: Floats, terms: Floats, sign: float, squares: Floats) -> None:
    """Fill `squares`, (P,), with the trace of J⁻¹ once one anchor's terms are added (sign 1) or taken away (−1)."""
    for p in range(len(squares)):
        squares[p] = links.offset_precisions[np.uint64(sums[HEARD, p] + sign * terms[HEARD, p])]
    for p in range(len(squares)):
        gx, gy = sums[X, p] + sign * terms[X, p], sums[Y, p] + sign * terms[Y, p]
        unknown = 1 / (sums[WEIGHT, p] + sign * terms[WEIGHT, p] + squares[p])
        xx = sums[XX, p] + sign * terms[XX, p] - gx * gx * unknown
        xy = sums[XY, p] + sign * terms[XY, p] - gx * gy * unknown
        yy = sums[YY, p] + sign * terms[YY, p] - gy * gy * unknown
        determinant = xx * yy - xy * xy
        rounding = 1e-13 * (sums[XX, p] + sums[YY, p]) * (xx + yy)
        fixed = (sums[HEARD, p] + sign * terms[HEARD, p] >= FEWEST_ANCHORS) & (determinant > rounding) & (rounding > 0)
        squares[p] = (xx + yy) / determinant if fixed else np.inf
