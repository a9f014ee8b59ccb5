"""A log's links in the frame in which it is solved: centred on the anchors, in units of the typical range."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from engine.arrays import Floats, Ints
from engine.logs.links import Links
from engine.logs.log import Log

_LEEWAY = 5  # typical ranges


@dataclass(frozen=True, eq=False)
class ScaledLog:
    links: Links
    origin: Floats  # (3,) in metres
    unit: float  # in metres
    anchors: Floats  # (M, 3)
    values: Floats  # (L,)
    variances: Floats  # (L,) the noise that is left in each link's value after its repeats
    solvable: Ints  # the fixes that heard three anchors or more, not all on one pole

    @classmethod
    def of(cls, log: Log, links: Links) -> Self:
        anchors = np.column_stack([log.anchors, np.zeros(len(log.anchors)) if log.heights is None else log.heights])
        first = links.anchor_index[links.starts[links.fix_index]]
        apart = np.hypot(*(log.anchors[links.anchor_index] - log.anchors[first]).T)
        is_solvable = (np.diff(links.starts) >= 3) & (np.bincount(links.fix_index, apart, len(log.fix_names)) > 0)
        used = is_solvable[links.fix_index]
        origin, unit = np.zeros(3), 1.0
        if used.any():
            heard = anchors[np.unique(links.anchor_index[used])]
            origin, unit = np.median(heard, axis=0), float(np.median(np.abs(links.values[used])))
            if unit < 0.05 * apart[used].mean():  # no point is that near to all of its anchors
                unit = float(apart[used].mean())
        efficiency = np.where(links.counts > 2, 0.84, 1.0)  # of the middle half's mean
        return cls(
            links=links,
            origin=origin,
            unit=unit,
            anchors=(anchors - origin).round(7) / unit,  # rounded, so that a shift of the map changes nothing
            values=_tamed(links, _LEEWAY * unit + apart.max(initial=0)) / unit,
            variances=(links.noise_std / unit) ** 2 / (efficiency * links.counts),
            solvable=np.flatnonzero(is_solvable),
        )

    @cached_property
    def typical_variance(self) -> float:
        return float(np.median(self.variances))

    def sample(self, count: int, among: Ints | None = None) -> Ints:
        """About this many solvable fixes, spread evenly over what they measured, whatever their order or names."""
        fixes = self.solvable if among is None else among
        step = max(len(fixes) / count, 1)
        return fixes[np.lexsort(self._signatures[:, fixes])][np.arange((step - 1) / 2, len(fixes), step).astype(int)]

    @cached_property
    def _signatures(self) -> Floats:
        count = len(self.links.starts) - 1
        return np.array([np.bincount(self.links.fix_index, self.values**n, count) for n in (2, 1)], float).round(9)


def _tamed(links: Links, leeway: float) -> Floats:
    """A reading this far from its fix's median is as wild as any, and one much further would outrun the tables."""
    middles = (links.starts[:-1] + links.starts[1:] - 1) // 2
    medians = links.values[np.lexsort((links.values, links.fix_index))][middles[links.fix_index]]
    medians = np.clip(medians, -1e4 * leeway, 1e4 * leeway)
    return np.clip(links.values, medians - 2 * leeway, medians + 2 * leeway)
