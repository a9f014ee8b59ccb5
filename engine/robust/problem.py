"""A regression problem in the form that the kernels take, and the elemental fits that a search starts from."""

import math
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from engine.arrays import Floats, Ints, kernel
from engine.errors import InputError

_LARGEST_VALUE = 1e50


@dataclass(frozen=True)
class Problem:
    """Standardised, so that regressors and response are about 1. Rows that share their regressors form a group."""

    x: Floats  # (G, p)
    starts: Ints  # (G + 1,) group g is the rows from starts[g] to starts[g + 1]
    y: Floats  # (N,)
    basis: Floats  # (p, p) standardised coefficients, times this, are the user's
    unit: float  # of the response
    tolerance: float  # iterations end when the fitted values move by less than this many scales

    @classmethod
    def of(cls, design: ArrayLike, response: ArrayLike) -> Self:
        x, y = _checked(design, response)
        sizes = _typical_sizes(np.column_stack([x, y]))
        widths, unit = sizes[:-1], float(sizes[-1])
        x = x / widths
        # Long rows are shortened for the whitening alone, so that leverage points cannot flatten the others.
        _, strengths, axes = np.linalg.svd(x / np.maximum(np.abs(x).max(axis=1), 1)[:, None], full_matrices=False)
        if strengths[-1] <= 1e-12 * strengths[0]:
            raise InputError("The columns of X are linearly dependent: remove one that the others determine.")
        whitening = axes.T * (math.sqrt(len(y)) / strengths)
        starts = np.flatnonzero(np.concatenate([[True], (x[1:] != x[:-1]).any(axis=1), [True]]))
        return cls(x[starts[:-1]] @ whitening, starts, y / unit, whitening.T * (unit / widths), unit, 1e-7)

    @property
    def design(self) -> Floats:
        """(N, p) a row of regressors per response."""
        return np.repeat(self.x, np.diff(self.starts), axis=0)

    def elemental_fits(self, subsets: int, rng: np.random.Generator) -> Floats:
        """(C, p) exact fits to that many non-singular subsets of p rows, or to all if there are fewer."""
        n, p = len(self.y), self.x.shape[1]
        rows = _all_subsets(n, p) if math.comb(n, p) <= subsets else rng.integers(n, size=(subsets, p))
        return _fit_subsets(self.x, self.starts, self.y, rows)


def _checked(design: ArrayLike, response: ArrayLike) -> tuple[Floats, Floats]:
    try:
        x, y = (np.asarray(values) for values in (design, response))
        if np.iscomplexobj(x) or np.iscomplexobj(y):
            raise TypeError("some are complex")
        x, y = x.astype(float), y.astype(float)
    except (TypeError, ValueError) as error:
        raise InputError(f"X and y must be arrays of real numbers: {error}.") from None
    x = x[:, None] if x.ndim == 1 else x
    if x.ndim != 2 or not x.shape[1] or y.shape not in [(len(x),), (len(x), 1)]:
        raise InputError(f"X must have shape (n, p) and y shape (n,), not {x.shape} and {y.shape}.")
    if len(x) <= x.shape[1]:
        raise InputError(f"X needs more rows than columns; it has {len(x)} rows and {x.shape[1]} columns.")
    for name, values in [("X", x), ("y", y)]:
        usable = np.abs(values) < _LARGEST_VALUE
        if not usable.all():
            row = np.argwhere(~usable)[0, 0]
            raise InputError(f"Row {row} of {name} holds NaN, an infinity or a number beyond {_LARGEST_VALUE:g}.")
    return x, y.ravel()


def _typical_sizes(values: Floats) -> Floats:
    """Per column, the median size of the entries that are not zero."""
    sizes = np.sort(np.abs(values), axis=0)
    middle = len(sizes) - 1 - (sizes > 0).sum(axis=0) // 2
    return np.maximum(sizes[middle, np.arange(len(middle))], 1 / _LARGEST_VALUE)


@lru_cache(maxsize=64)
def _all_subsets(n: int, p: int) -> Ints:
    return np.array(list(combinations(range(n), p)), dtype=np.int64)


@kernel
def _fit_subsets(x: Floats, starts: Ints, y: Floats, subsets: Ints) -> Floats:
    """Gram–Schmidt, a row at a time. A row that depends on the earlier ones gives way to one of the next group."""
    groups, p = x.shape
    group_of = np.empty(len(y), np.int64)
    for group in range(groups):
        for row in range(starts[group], starts[group + 1]):
            group_of[row] = group
    fits, directions, inverse_norms = np.empty((len(subsets), p)), np.empty((p, p)), np.empty(p)
    for subset in range(len(subsets)):
        for j in range(p):
            fits[subset, j] = 0.0
        for taken in range(p):
            row = subsets[subset, taken]
            for _ in range(groups):
                group = group_of[row]
                whole, norm, residual = 0.0, 1e-300, y[row]
                for j in range(p):
                    directions[taken, j] = x[group, j]
                    whole += x[group, j] * x[group, j]
                    residual -= x[group, j] * fits[subset, j]
                for earlier in range(taken):
                    overlap = 0.0
                    for j in range(p):
                        overlap += directions[taken, j] * directions[earlier, j]
                    for j in range(p):
                        directions[taken, j] -= overlap * inverse_norms[earlier] * directions[earlier, j]
                for j in range(p):
                    norm += directions[taken, j] * directions[taken, j]
                if norm > 1e-12 * whole + 1e-100:
                    break
                group = group + 1 if group + 1 < groups else 0
                row = starts[group] + row % (starts[group + 1] - starts[group])
            inverse_norms[taken] = 1.0 / norm
            for j in range(p):
                fits[subset, j] += residual * inverse_norms[taken] * directions[taken, j]
    return fits
