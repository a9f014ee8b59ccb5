"""A measured log: many fixes that share one list of anchors."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from engine.arrays import Bools, Floats, Ints
from engine.errors import InputError


@dataclass(frozen=True, eq=False)
class Log:
    """N ranges in metres, in any order, from F fixes to M anchors. A fix or an anchor may have none."""

    anchor_names: tuple[str, ...]  # (M,)
    anchors: Floats  # (M, 2)
    heights: Floats | None  # (M,) each anchor's z; None when the log is flat
    fix_names: tuple[str, ...]  # (F,)
    fix_index: Ints  # (N,)
    anchor_index: Ints  # (N,)
    values: Floats  # (N,) finite: a missing range has no row

    def __post_init__(self) -> None:
        placed = np.isfinite(self.anchors).all() and (self.heights is None or np.isfinite(self.heights).all())
        if not placed or not np.isfinite(self.values).all():
            raise InputError("A log's anchor positions and ranges must be finite numbers.")

    def without_anchor(self, name: str) -> Self:
        return self.select(self.anchor_index != self._index_of(name))

    def select(self, kept: Bools) -> Self:
        """The same log with only these ranges. Every anchor and fix keeps its index."""
        return replace(
            self, fix_index=self.fix_index[kept], anchor_index=self.anchor_index[kept], values=self.values[kept]
        )

    def with_anchor_at(self, name: str, position: ArrayLike) -> Self:
        """The same log with this anchor moved to (x, y)."""
        anchors = self.anchors.astype(float)
        anchors[self._index_of(name)] = position
        return replace(self, anchors=anchors)

    def _index_of(self, name: str) -> int:
        if name not in self.anchor_names:
            raise InputError(f"The log has no anchor named {name!r}.")
        return self.anchor_names.index(name)
