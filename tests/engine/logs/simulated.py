"""Logs with a known truth, from a simulator that shares no code with the product."""

import numpy as np

from engine.logs.log import Log

HALL = np.array([(1, 1), (20, 0.5), (39, 1), (39, 23), (20, 23.5), (1, 23), (0.5, 12), (39.5, 12)], dtype=float)
ROOM = np.array([(0, 0), (6, 0), (0, 8), (6, 8)], dtype=float)


def log_of(anchors, ranges, heights=None):
    """From (fixes, anchors, repeats) ranges, where NaN is missing."""
    fix, anchor, repeat = np.nonzero(np.isfinite(ranges))
    return Log(
        anchor_names=tuple(f"A{i}" for i in range(len(anchors))),
        anchors=np.array(anchors, dtype=float),
        heights=heights,
        fix_names=tuple(f"F{i}" for i in range(len(ranges))),
        fix_index=fix,
        anchor_index=anchor,
        values=ranges[fix, anchor, repeat],
    )


def simulate_log(
    anchors=HALL, fixes=200, std=0.08, share=0.2, excess=0.8, offset=0.0, *,
    seed=0, truth=None, repeats=1, noise=0.0, freedom=None, wild=0.0, heights=None, height=0.0, reach=np.inf,
):  # fmt: skip
    """A log and its truth. `offset`, `share` and `excess` may be per anchor; `freedom` makes the noise Student's."""
    rng = np.random.default_rng(seed)
    if truth is None:
        truth = rng.uniform(anchors.min(axis=0), anchors.max(axis=0), (fixes, 2))
    lift = 0 if heights is None else heights - height
    distances = np.sqrt(((truth[:, None] - anchors) ** 2).sum(axis=2) + lift**2)
    shape = distances.shape
    lasting = rng.standard_t(freedom, shape) if freedom else rng.standard_normal(shape)
    links = distances + offset + std * lasting + (rng.random(shape) < share) * excess * rng.exponential(size=shape)
    links = np.where(rng.random(shape) < wild, rng.uniform(0, 2 * distances.max(), shape), links)
    links[distances > reach] = np.nan
    return log_of(anchors, links[:, :, None] + noise * rng.standard_normal((*shape, repeats)), heights), truth
