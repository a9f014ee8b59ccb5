"""VBL's table of distances, from each of the target's P particles to each anchor's P.

Between two clouds that lie apart, that P × P block has a rank of about 20 to rounding error, however large P is. Such a
block is kept as a product, columns · mixes, which makes an iteration linear in P. Any other block is kept as it is.
"""

import math

import numpy as np

from engine.arrays import Floats, Ints, inner_kernel, kernel
from engine.fast_math import decay

_TOLERANCE = 1e-12  # of a distance
_FEWEST_TERMS, _MOST_TERMS = 16, 100  # outside these, a product is not worth looking for


@kernel
def distance_table(target: Floats, anchors: Floats) -> tuple[Floats, Floats, Ints]:
    """The table, whose columns edges[i] to edges[i + 1] are anchor i's; each anchor's mixes; and those edges."""
    count = target.shape[1]
    anchor_count, room = anchors.shape[1] // count, min(count // 4, _MOST_TERMS)
    columns, mixes = np.empty((anchor_count, room, count)), np.empty((anchor_count, room, count))
    edges = np.zeros(anchor_count + 1, np.int64)
    for i in range(anchor_count):
        smooth = room >= _FEWEST_TERMS and _lie_apart(target, anchors, i * count)
        edges[i + 1] = edges[i] + (_factorise(target, anchors, i * count, columns[i], mixes[i]) if smooth else count)
    table = np.empty((count, edges[-1]))
    for i in range(anchor_count):
        first, terms = np.uint64(edges[i]), np.uint64(edges[i + 1] - edges[i])
        for t in range(count):
            if terms < count:
                for k in range(terms):
                    table[t, first + k] = columns[i, k, t]
            else:
                for j in range(terms):
                    table[t, first + j] = _distance(target, t, anchors, np.uint64(i) * terms + j)
    return table, mixes, edges


@kernel
def _distance(target: Floats, t: int, anchors: Floats, j: np.uint64) -> float:
    dx, dy, dz = anchors[0, j] - target[0, t], anchors[1, j] - target[1, t], anchors[2, j]
    return math.sqrt(dx * dx + dy * dy + dz * dz)


@kernel
def _lie_apart(target: Floats, anchors: Floats, first: int) -> bool:
    """Whether a plane parts the clouds. Where they mingle, a few distances have a kink that no other betrays."""
    count, height, x, y = target.shape[1], anchors[2, first], 0.0, 0.0
    for j in range(count):
        x, y = x + anchors[0, first + j] - target[0, j], y + anchors[1, first + j] - target[1, j]
    nearest, furthest = math.inf, -math.inf
    for j in range(count):
        nearest = min(nearest, x * anchors[0, first + j] + y * anchors[1, first + j] + count * height**2)
        furthest = max(furthest, x * target[0, j] + y * target[1, j])
    return nearest > furthest


@kernel
def _factorise(target: Floats, anchors: Floats, first: int, columns: Floats, mixes: Floats) -> int:
    """Adaptive cross approximation: each term clears a row and a column of what is left, where that is largest.

    Returns the number of terms once two in a row are negligible, or P if there is no room for them.
    """
    room, count = columns.shape
    row, negligible, scale = 0, 0, 0.0
    for k in range(room):
        for j in range(count):
            mixes[k, j] = _distance(target, row, anchors, np.uint64(first + j))
        _subtract_terms(mixes, k, columns, row)
        column = _largest(mixes, k)
        pivot = mixes[k, column]
        for t in range(count):
            columns[k, t] = _distance(target, t, anchors, np.uint64(first + column))
            mixes[k, t] = mixes[k, t] / pivot if pivot else 0.0
        _subtract_terms(columns, k, mixes, column)
        own, columns[k, row] = columns[k, row], 0.0
        following = _largest(columns, k)
        columns[k, row] = own
        size = max(abs(own), abs(columns[k, following]))
        row, scale = following, max(scale, size)
        negligible = negligible + 1 if size <= _TOLERANCE * scale else 0
        if negligible == 2:
            return k + 1
    return count


@kernel
def _subtract_terms(factor: Floats, k: int, other: Floats, index: int) -> None:
    for term in range(k):
        weight = other[term, index]
        for j in range(factor.shape[1]):
            factor[k, j] -= weight * factor[term, j]


@kernel
def _largest(factor: Floats, k: int) -> int:
    best, size = 0, 0.0
    for j in range(factor.shape[1]):
        if abs(factor[k, j]) > size:
            best, size = j, abs(factor[k, j])
    return best


@inner_kernel
def weigh_distances(table: Floats, mixes: Floats, edges: Ints, scratch: Floats, weights: Floats, sums: Floats) -> float:
    """With D the distances: add D · scratch[0] to the log-weights in scratch[1], and sum D's rows so weighted.

    Fills `weights` and sums[0], and overwrites sums[1]. The weights are relative to the largest, whose log is returned.
    """
    count = np.uint64(len(table))
    for i in range(np.uint64(len(mixes))):
        first, terms, start = np.uint64(edges[i]), np.uint64(edges[i + 1] - edges[i]), i * count
        for k in range(terms):
            total = scratch[0, start + k]
            if terms < count:
                total = 0.0
                for j in range(count):
                    total += mixes[i, k, j] * scratch[0, start + j]
            scratch[2, first + k] = total
    top = _sweep(table, scratch, weights, sums)
    for i in range(np.uint64(len(mixes))):
        first, terms, start = np.uint64(edges[i]), np.uint64(edges[i + 1] - edges[i]), i * count
        for j in range(count):
            sums[0, start + j] = 0.0 if terms < count else sums[1, first + j]
        if terms < count:
            for k in range(terms):
                weight = sums[1, first + k]
                for j in range(count):
                    sums[0, start + j] += weight * mixes[i, k, j]
    return top


@inner_kernel
def _sweep(table: Floats, scratch: Floats, weights: Floats, sums: Floats) -> float:
    """The same for the table, from scratch[2] to sums[1], four rows together. The last block may repeat a row."""
    count, columns = table.shape
    top = -math.inf
    for t in range(0, count, 4):
        t0, t1, t2, t3 = _four_rows(t, count)
        log0, log1, log2, log3 = scratch[1, t0], scratch[1, t1], scratch[1, t2], scratch[1, t3]
        for j in range(columns):
            log0, log1 = log0 + scratch[2, j] * table[t0, j], log1 + scratch[2, j] * table[t1, j]
            log2, log3 = log2 + scratch[2, j] * table[t2, j], log3 + scratch[2, j] * table[t3, j]
        scratch[1, t0], scratch[1, t1], scratch[1, t2], scratch[1, t3] = log0, log1, log2, log3
        top = max(top, log0, log1, log2, log3)
    for t in range(count):
        weights[t] = decay(top - scratch[1, t])
    for j in range(columns):
        sums[1, j] = 0.0
    for t in range(0, count, 4):
        t0, t1, t2, t3 = _four_rows(t, count)
        w0, w1, w2, w3 = weights[t0], weights[t1] * (t1 > t0), weights[t2] * (t2 > t1), weights[t3] * (t3 > t2)
        if w0 + w1 + w2 + w3 > 0:
            for j in range(columns):
                sums[1, j] += w0 * table[t0, j] + w1 * table[t1, j] + w2 * table[t2, j] + w3 * table[t3, j]
    return top


@kernel
def _four_rows(first: int, count: int) -> tuple[np.uint64, np.uint64, np.uint64, np.uint64]:
    t, last = np.uint64(first), np.uint64(count - 1)
    return t, min(t + np.uint64(1), last), min(t + np.uint64(2), last), min(t + np.uint64(3), last)
