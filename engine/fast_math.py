"""Elementary functions for hot loops. Unlike the library's, they vectorise."""

import math

import numpy as np

from engine.arrays import kernel

NEGLIGIBLE = 40.0  # e-folds, past which a weight is lost in the rounding of a sum
_ROOT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))


@kernel
def decay(t: float) -> float:
    """exp(−t) for t ≥ 0, to 1e-13, as (exp(−t/64))⁶⁴."""
    s = (t if t < NEGLIGIBLE else NEGLIGIBLE) * (-1 / 64)
    power = 1 + s * (1 + s * (1 / 2 + s * (1 / 6 + s * (1 / 24 + s * (1 / 120 + s * (1 / 720 + s * (1 / 5040)))))))
    for _ in range(6):
        power *= power
    return power if t < NEGLIGIBLE else 0.0


@kernel
def exponential(t: float) -> float:
    """To 1e-6 for |t| ≤ 20, and far better near 0. It levels off at NEGLIGIBLE."""
    small = decay(min(abs(t), NEGLIGIBLE - 1))
    return small if t < 0 else 1 / small


@kernel
def logarithm(x: float) -> float:
    """For 1e-307 < x < ∞, to 1e-13: the binary exponent, and the series of artanh for a mantissa within √2 of 1."""
    bits = np.float64(x).view(np.int64)
    exponent = (bits - _ROOT_HALF_BITS) >> 52
    mantissa = np.int64(bits - (exponent << 52)).view(np.float64)
    s = (mantissa - 1) / (mantissa + 1)
    q = s * s
    series = 1 + q * (1 / 3 + q * (1 / 5 + q * (1 / 7 + q * (1 / 9 + q * (1 / 11 + q * (1 / 13 + q * (1 / 15)))))))
    return np.int32(exponent) * math.log(2) + 2 * s * series


@kernel
def cos_sin(angle: float) -> tuple[float, float]:
    """For |angle| ≤ π, to 1e-12: the series at an eighth of it, doubled three times."""
    a = angle / 8
    q = a * a
    cos = 1 - q / 2 * (1 - q / 12 * (1 - q / 30 * (1 - q / 56 * (1 - q / 90))))
    sin = a * (1 - q / 6 * (1 - q / 20 * (1 - q / 42 * (1 - q / 72 * (1 - q / 110)))))
    for _ in range(3):
        cos, sin = cos * cos - sin * sin, 2 * cos * sin
    return cos, sin
