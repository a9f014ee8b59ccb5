"""A log's links in the frame in which it is solved: centred on the anchors, in units of the typical range."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from engine.arrays import Floats, Ints
from engine.logs.links import Links
from engine.logs.log import Log

_FARTHEST = 1e4  # typical ranges; a reading beyond is as wild as any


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
        elsewhere = (log.anchors[links.anchor_index] != log.anchors[first]).any(axis=1)
        is_solvable = (np.diff(links.starts) >= 3) & (np.bincount(links.fix_index, elsewhere, len(log.fix_names)) > 0)
        used = is_solvable[links.fix_index]
        origin, unit = np.zeros(3), 1.0
        if used.any():
            heard = anchors[np.unique(links.anchor_index[used])]
            origin, unit = np.median(heard, axis=0), max(float(np.median(np.abs(links.values[used]))), 1e-3)
        efficiency = np.where(links.counts > 2, 0.84, 1.0)  # of the middle half's mean
        return cls(
            links=links,
            origin=origin,
            unit=unit,
            anchors=(anchors - origin).round(7) / unit,  # rounded, so that a shift of the map changes nothing
            values=np.clip(links.values / unit, -_FARTHEST, _FARTHEST),
            variances=(links.noise_std / unit) ** 2 / (efficiency * links.counts),
            solvable=np.flatnonzero(is_solvable),
        )

    @cached_property
    def typical_variance(self) -> float:
        return float(np.median(self.variances))

    def sample(self, count: int) -> Ints:
        """About this many solvable fixes, spread evenly over what they measured, whatever their order or names."""
        sums = [np.bincount(self.links.fix_index, self.values**power)[self.solvable].round(9) for power in (2, 1)]
        step = max(len(self.solvable) / count, 1)
        return self.solvable[np.lexsort(sums)][np.arange((step - 1) / 2, len(self.solvable), step).astype(int)]
