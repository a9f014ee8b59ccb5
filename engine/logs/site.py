"""A site: how a log's ranges err, and where its tag tends to be."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import expit

from engine.arrays import Floats, Ints
from engine.logs.scaled_log import ScaledLog
from engine.logs.site_model import (
    EXCESS,
    OFFSET,
    OWN,
    SCATTER,
    SHARE,
    SHARED,
    STD,
    STRETCH,
    TAG_HEIGHT,
    WILD_SHARE,
    tabulate,
)
from engine.posterior.cells import NO_PRIOR, integrate, log_evidence

RESOLUTION = 20  # enough to learn by


@dataclass(frozen=True, eq=False)
class Site:
    """The properties are in metres, for a link of the log's typical length."""

    log: ScaledLog
    parameters: Floats  # see site_model
    covariance: Floats  # of the parameters
    whereabouts: Floats
    variants: tuple[tuple[float, Floats], ...] = ()  # where the log says little: other parameters, with probabilities

    @property
    def offset(self) -> float:
        """How much too long a clear range is."""
        return float(self.parameters[OFFSET] * self.log.unit)

    @property
    def stretch(self) -> float:
        """How much the offset grows with each further metre."""
        return float(self.parameters[STRETCH])

    @property
    def clear_std(self) -> float:
        """The spread of a clear link's value, after its repeats."""
        return math.sqrt(math.exp(2 * self.parameters[STD]) + self.log.typical_variance) * self.log.unit

    @property
    def blocked_share(self) -> float:
        return float(expit(self.parameters[SHARE]))

    @property
    def excess_mean(self) -> float:
        """How much longer still a blocked link is."""
        return math.exp(self.parameters[EXCESS]) * self.log.unit

    @property
    def wild_share(self) -> float:
        """Of links that are far off, either way."""
        return float(expit(self.parameters[WILD_SHARE]))

    @property
    def height(self) -> float:
        return float(self.parameters[TAG_HEIGHT] * self.log.unit + self.log.origin[2])

    @property
    def height_std(self) -> float:
        return math.sqrt(self.covariance[TAG_HEIGHT, TAG_HEIGHT]) * self.log.unit

    @cached_property
    def anchor_offsets(self) -> Floats:
        """(M,) the common offset plus each anchor's own."""
        return self.offset + self.parameters[SHARED + OFFSET :: OWN] * self.log.unit

    @property
    def anchor_offset_stds(self) -> Floats:
        own, variances = slice(SHARED + OFFSET, None, OWN), self.covariance.diagonal()
        return np.sqrt(variances[OFFSET] + 2 * self.covariance[OFFSET, own] + variances[own]) * self.log.unit

    def scenario_settings(self) -> dict[str, Any]:
        """Keys of a Scenario whose ranges err like the site's, once its offsets are taken out.

        There, what repeats cannot average away is the anchors' `u`.
        """
        links, unit = self.log.links, self.log.unit
        repeats = int(min(np.median(links.counts), 5000))
        is_repeated = repeats > 1 and links.noise_std > 0
        return {
            "nlos_per": "link",
            "k": repeats if is_repeated else 1,
            "u": math.exp(2 * self.parameters[STD]) * unit**2 if is_repeated else 0.0,
            "los_std": _in_range(links.noise_std if is_repeated else self.clear_std),
            "nlos_ratio": min(self.blocked_share, 0.99),
            "nlos_mean": _in_range(self.excess_mean),
            "nlos_std": _in_range(math.hypot(self.excess_mean, self.clear_std)),
        }

    def distances(self, ranges: Floats, offsets: Floats | float) -> Floats:
        """What clear ranges stand for, once these offsets and the stretch are taken out."""
        return (ranges - offsets + self.stretch * self.log.unit) / (1 + self.stretch)

    def tabulate(self, links: slice | Ints) -> tuple[Floats, Floats, Floats]:
        """These links' circles, tables and terms, in the scaled frame."""
        log = self.log
        values = log.values[links] - self.parameters[SCATTER] / log.unit * log.links.scatters[links]
        return tabulate(log.anchors, log.links.anchor_index[links], values, log.variances[links], self.parameters)

    def posterior(self, fix: int, resolution: int) -> tuple[Floats, Floats, Floats]:
        """A solvable fix's circles, their terms, and its cells under a flat prior, in the scaled frame."""
        circles, tables, terms = self.tabulate(self.log.links.of_fix(fix))
        return circles, terms, integrate(circles, tables, NO_PRIOR, resolution)

    def log_likelihoods(self, fixes: Ints) -> Floats:
        """Each fix's log marginal likelihood under a flat prior."""
        return np.array([log_evidence(self.posterior(fix, RESOLUTION)[2]) for fix in fixes.tolist()])


def _in_range(length: float) -> float:
    return min(max(length, 1e-4), 1e6)
