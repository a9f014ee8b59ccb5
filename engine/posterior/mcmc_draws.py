"""Random numbers inside kernels. A chain spends much of its time on them, and Numba's own take several times longer."""

import math

import numpy as np
from numpy.typing import NDArray

from engine.arrays import kernel

Stream = NDArray[np.uint64]  # (1,) the generator's state


def stream_from(rng: np.random.Generator) -> Stream:
    return rng.bit_generator.random_raw(1)


@kernel
def uniform(stream: Stream) -> float:
    """Strictly between 0 and 1: the top bits of Knuth's 64-bit congruential generator."""
    stream[0] = stream[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return (np.int64(stream[0] >> np.uint64(12)) + 0.5) * 2.0**-52


@kernel
def normal(stream: Stream) -> float:
    """By Leva's ratio of uniforms, whose two ellipses spare nearly every logarithm."""
    while True:
        u, v = uniform(stream), 1.7156 * (uniform(stream) - 0.5)
        x, y = u - 0.449871, abs(v) + 0.386595
        size = x * x + y * (0.196 * y - 0.25472 * x)
        if size < 0.27597 or (size < 0.27846 and v * v < -4 * u * u * math.log(u)):
            return v / u


@kernel
def log_gamma_draw(stream: Stream, shape: float) -> float:
    """The logarithm of a Gamma(shape, 1) draw, by Marsaglia and Tsang's method."""
    boost = math.log(uniform(stream)) / shape if shape < 1 else 0.0
    centre = shape + (2 / 3 if shape < 1 else -1 / 3)
    while True:
        z = normal(stream)
        shift = z / math.sqrt(9 * centre)
        if shift > -1:
            log_cube = 3 * math.log1p(shift)
            if accepts(stream, 0.5 * z * z + centre * (log_cube - shift * (3 + shift * (3 + shift)))):
                return math.log(centre) + log_cube + boost


@kernel
def pick(stream: Stream, count: int) -> int:
    return int(uniform(stream) * count)


@kernel
def accepts(stream: Stream, log_ratio: float) -> bool:
    """Metropolis's rule. NaN is refused."""
    draw = uniform(stream)
    return draw < 1 + log_ratio or (log_ratio > -40 and draw < math.exp(log_ratio))
