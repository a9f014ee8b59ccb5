"""What an estimator is told besides the ranges. Each setting is declared once, here; scenario files inherit them."""

import math
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from pydantic import Field

from engine.arrays import Floats
from engine.errors import InputError
from engine.validation import Model

Bootstrap = Literal["rspb", "classical", "stratified", "stratified-improved", "ifb", "ifb-improved", "frb"]


class Channel(Model):
    """The ranging errors' nominal parameters, and how firmly each is believed (VBL paper, section II).

    Per range, an error is N(los_mean, los_std²) or N(nlos_mean, nlos_std²), and all five parameters have priors.
    Per link, it is N(los_mean, los_std²) plus, on a blocked link, one exponential excess of mean `nlos_mean` that all
    its repeats share; `los_mean` and `nlos_mean` are then known, and only `nlos_ratio` and `los_std` have priors.
    """

    nlos_per: Literal["range", "link"] = Field(
        default="range", description="Whether each range is blocked by itself, or a blocked link stays blocked."
    )
    nlos_ratio: float = Field(default=0.4, ge=0, le=0.99, description="The share of paths that are blocked.")
    los_mean: float = Field(default=0, ge=-1e6, le=1e6, description="The mean error of a clear range.")
    los_std: float = Field(default=20, ge=1e-4, le=1e6, description="The standard deviation of a clear range.")
    nlos_mean: float = Field(
        default=120, ge=1e-4, le=1e6, description="How much too long a blocked range is, on average."
    )
    nlos_std: float = Field(default=60, ge=1e-4, le=1e6, description="The standard deviation of a blocked range.")
    mean_strength: float = Field(
        default=0.1, ge=1e-3, le=1e9, description="β̄: how many ranges the prior on each error's mean is worth."
    )
    los_strength: float = Field(
        default=30, ge=3, le=1e9, description="v̄₁: how many ranges the prior on the clear spread is worth."
    )
    nlos_strength: float = Field(
        default=40, ge=3, le=1e9, description="v̄₂: how many ranges the prior on the blocked spread is worth."
    )
    ratio_strength: float = Field(
        default=60, ge=0.1, le=1e9, description="λ̄₁: how many clear ranges the prior on the NLOS ratio is worth."
    )

    @property
    def label_counts(self) -> tuple[float, float]:
        """The Dirichlet prior's (λ̄₁, λ̄₂). λ̄₂ is zero when nothing is blocked."""
        return self.ratio_strength, self.ratio_strength * self.nlos_ratio / (1 - self.nlos_ratio)


class Options(Model):
    """How the estimators work."""

    particles: int = Field(default=20, ge=1, le=5000, description="VBL's particles for the target and for each anchor.")
    particle_layout: Literal["random", "spiral"] = Field(
        default="random", description="Independent draws, as in the paper, or an evenly spread spiral."
    )
    iterations: int = Field(default=30, ge=1, le=1000, description="The most iterations that VBL may take.")
    replicates: int = Field(default=500, ge=0, le=50_000, description="How many resamples the bootstrap draws.")
    bootstrap: Bootstrap = Field(default="rspb", description="The bootstrap that gives MM and τ their contours.")
    efficiency: float = Field(
        default=0.85, ge=0.5, le=0.99, description="MM's efficiency on clean data; lower resists outliers better."
    )


@dataclass(frozen=True)
class Prior:
    """A Gaussian belief about the target."""

    mean: Floats  # (2,)
    covariance: Floats  # (2, 2)

    def __post_init__(self) -> None:
        mean, covariance = (np.array(each, dtype=float, order="C") for each in (self.mean, self.covariance))
        if mean.shape != (2,) or covariance.shape != (2, 2) or not math.isfinite(mean.sum() + covariance.sum()):
            raise InputError("A prior takes a finite mean (x, y) and a 2 × 2 covariance.")
        (xx, xy), (yx, yy) = covariance.tolist()
        if not (xx > 0 and xx * yy > xy * yx and abs(xy - yx) <= 1e-9 * (xx + yy)):
            raise InputError("A prior's covariance must be symmetric and positive definite.")
        vars(self).update(mean=mean, covariance=covariance)


@dataclass(frozen=True)
class Assumptions:
    channel: Channel = field(default_factory=Channel)
    prior: Prior | None = None
    default_options: Options = field(default_factory=Options)  # so that `locate` honours a scenario's N_p
