"""Random numbers addressed by seed, trial, owner and position, so that changing a scene leaves its noise in place."""

import numpy as np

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
    return np.random.default_rng([seed, trial])
