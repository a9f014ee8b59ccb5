"""Array types, and the decorator of every compiled loop."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function, **extra: bool) -> Function:
    """Compile on first use and keep on disk. Sums may be reordered, so that they vectorise; NaN and inf still work."""
    options = {"cache": True, "nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz", "arcp"}}
    return numba.njit(**options, **extra)(function)


def inner_kernel(function: Function) -> Function:
    """A short step of a hot loop, compiled into its callers: a call would count references to each of its arrays."""
    return kernel(function, forceinline=True)
