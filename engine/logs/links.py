"""A log's ranges, gathered by link: the repeats from one fix to one anchor."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from engine.arrays import Bools, Floats, Ints
from engine.logs.log import Log


@dataclass(frozen=True, eq=False)
class Links:
    """L links, sorted by fix and then by anchor. Fix i's are `starts[i]:starts[i + 1]`."""

    starts: Ints  # (F + 1,)
    fix_index: Ints  # (L,)
    anchor_index: Ints  # (L,)
    counts: Ints  # (L,) of repeats
    values: Floats  # (L,) the mean of the middle half of the repeats
    scatters: Floats  # (L,) how far the shorter repeats lie below the value, less what is usual
    repeat_starts: Ints  # (F + 1,) where each fix begins in `repeats`
    repeats: Floats  # (N,) every range, link by link
    noise_std: float  # of one repeat about its link's value; 0 when nothing is repeated

    @classmethod
    def of(cls, log: Log) -> Self:
        keys = log.fix_index.astype(np.int64) * len(log.anchors) + log.anchor_index
        order = np.lexsort((log.values, keys))
        repeats = log.values[order].astype(float)
        keys, firsts, link, counts = np.unique(keys[order], return_index=True, return_inverse=True, return_counts=True)
        rank, size = np.arange(len(repeats)) - firsts[link], counts[link]
        middle = np.minimum(rank, size - 1 - rank) >= (size + 1) // 4
        values = np.bincount(link, repeats * middle) / np.bincount(link, middle)
        fix_index, anchor_index = np.divmod(keys, max(len(log.anchors), 1))
        starts = np.searchsorted(fix_index, np.arange(len(log.fix_names) + 1))
        repeat_starts = np.append(firsts, len(repeats))[starts]
        noise_std = _noise_std(repeats, link, counts)
        scatters = _scatters(values - repeats[firsts + counts // 7], counts >= 3)
        return cls(starts, fix_index, anchor_index, counts, values, scatters, repeat_starts, repeats, noise_std)

    def of_fix(self, fix: int) -> slice:
        return slice(self.starts[fix], self.starts[fix + 1])


def _scatters(gaps: Floats, is_repeated: Bools) -> Floats:
    """Limited, so that a wild short repeat does little."""
    usual = np.median(gaps[is_repeated]) if is_repeated.any() else 0.0
    return is_repeated * (np.minimum(gaps, 5 * usual) - usual)


def _noise_std(repeats: Floats, link: Ints, counts: Ints) -> float:
    """From the median link's sample variance, so that wild repeats on a few links do not count."""
    if not (counts > 1).any():
        return 0.0
    means = np.bincount(link, repeats) / counts
    squares, freedom = np.bincount(link, (repeats - means[link]) ** 2)[counts > 1], counts[counts > 1] - 1
    chi_square_medians = freedom * (1 - 2 / (9 * freedom)) ** 3  # Wilson and Hilferty
    return float(np.sqrt(np.median(squares / chi_square_medians)))
