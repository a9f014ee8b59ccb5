"""Elementary functions for hot loops."""

from engine.arrays import kernel

NEGLIGIBLE = 40.0  # e-folds, past which a weight is lost in the rounding of a sum


@kernel
def decay(t: float) -> float:
    """exp(−t) for t ≥ 0, to 1e-13, as (exp(−t/64))⁶⁴. Unlike the library's, it vectorises."""
    s = (t if t < NEGLIGIBLE else NEGLIGIBLE) * (-1 / 64)
    power = 1 + s * (1 + s * (1 / 2 + s * (1 / 6 + s * (1 / 24 + s * (1 / 120 + s * (1 / 720 + s * (1 / 5040)))))))
    for _ in range(6):
        power *= power
    return power if t < NEGLIGIBLE else 0.0
