"""The bounded ρ functions. Each has maximum 1, takes t = (residual / (tuning · scale))², and is concave in t."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import gammainc

from engine.arrays import kernel


class Loss(NamedTuple):
    tuning: float
    is_tau: bool = False  # otherwise Tukey's bisquare


S_LOSS = Loss(1.54764)
TAU_LOSS = Loss(0.4046, is_tau=True)
TAU_SECOND_TO_FIRST = (TAU_LOSS.tuning / 1.09) ** 2  # turns the t of ρ₁ into the t of ρ₂


@kernel
def bisquare(t: float) -> tuple[float, float]:
    """ρ and dρ/dt, which is the IRLS weight up to a constant."""
    room = 1.0 - t if t < 1.0 else 0.0
    return 1.0 - room * room * room, 3.0 * room * room


@kernel
def optimal(t: float) -> tuple[float, float]:
    """The same for the τ-estimator's "optimal" ρ."""
    rho = (1.792 + t * (-0.972 + t * (0.432 + t * (-0.052 + t * 0.002)))) / 3.25
    slope = (-0.972 + t * (0.864 + t * (-0.156 + t * 0.008))) / 3.25
    if t <= 4.0:
        rho, slope = t / 6.5, 1 / 6.5
    if t >= 9.0:
        rho, slope = 1.0, 0.0
    return rho, slope


@lru_cache(maxsize=256)
def bisquare_loss(efficiency: float) -> Loss:
    """The bisquare whose M-estimate has this efficiency, (E ψ′)² / E ψ², on normal errors."""
    powers = np.arange(6)

    def excess(c: float) -> float:
        moments = np.array([1, 1, 3, 15, 105, 945]) * gammainc(powers + 0.5, c * c / 2) / c ** (2 * powers)  # of t < 1
        return (moments[:3] @ [1, -6, 5]) ** 2 / (c * c * moments[1:] @ [1, -4, 6, -4, 1]) - efficiency

    return Loss(brentq(excess, 1.0, 50.0))
