"""Random numbers addressed by seed, trial, owner and position, so that changing a scene leaves its noise in place."""

from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.random.bit_generator import ISpawnableSeedSequence

from engine.arrays import Floats, Ints, kernel


@kernel
def _mix(state: np.uint64, value: int) -> np.uint64:
    """SplitMix64's output number `value` of the stream that starts at `state`."""
    bits = state + np.uint64(value + 1) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@kernel
def uniforms(seed: int, trial: int, keys: Ints, count: int) -> Floats:
    """(len(keys), count), strictly between 0 and 1. A larger count keeps the earlier columns."""
    draws = np.empty((len(keys), count))
    for row in range(len(keys)):
        stream = _mix(_mix(_mix(np.uint64(0x243F6A8885A308D3), seed), trial), keys[row])
        for column in range(count):
            draws[row, column] = (float(_mix(stream, column) >> np.uint64(12)) + 0.5) * 2.0**-52
    return draws


def estimator_rng(seed: int = 0, trial: int = 0) -> np.random.Generator:
    """The estimators' own randomness in one trial, unrelated to that trial's noise."""
    return np.random.Generator(np.random.PCG64(_RememberedSeed(seed, trial)))  # type: ignore[arg-type]


class _RememberedSeed(ISpawnableSeedSequence):
    """`SeedSequence([seed, trial])`, hashed only once: hashing takes a third as long as locating a fix."""

    def __init__(self, seed: int, trial: int) -> None:
        self._entropy = seed, trial

    def generate_state(self, n_words: int, dtype: Any = np.uint32) -> np.ndarray:
        return _hashed(self._entropy, n_words, dtype).copy()

    def spawn(self, n_children: int) -> list[Any]:
        return self._parent.spawn(n_children)

    @cached_property
    def _parent(self) -> np.random.SeedSequence:
        return np.random.SeedSequence(self._entropy)


@lru_cache(maxsize=256)
def _hashed(entropy: tuple[int, int], count: int, dtype: Any) -> np.ndarray:
    return np.random.SeedSequence(entropy).generate_state(count, dtype)
