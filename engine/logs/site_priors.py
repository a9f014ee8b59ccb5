"""What is believed of a site before its log is read. Everything is in a ScaledLog's units."""

import math

import numpy as np

from engine.arrays import Floats
from engine.logs.scaled_log import ScaledLog
from engine.logs.site import Site
from engine.logs.site_model import (
    EXCESS,
    EXCESS_GROWTH,
    OFFSET,
    OWN,
    SCATTER,
    SHARE,
    SHARE_GROWTH,
    SHARED,
    STD,
    STRETCH,
    TAG_HEIGHT,
    WILD_SHARE,
    WILD_WIDTH,
)

HEIGHT_PRIOR_STD = 3.0  # metres
PRIOR_STDS = {
    SHARE: 1.2,
    EXCESS: 1.2,
    STD: 1.6,
    WILD_SHARE: 1.0,
    WILD_WIDTH: 1.0,
    SHARE_GROWTH: 1.0,
    EXCESS_GROWTH: 0.5,
    SCATTER: 0.7,
}
_MEANS = {
    SHARE: -1.0,
    EXCESS: math.log(0.1),
    WILD_SHARE: -5.0,
    WILD_WIDTH: math.log(0.25),
    SHARE_GROWTH: 1.0,
    EXCESS_GROWTH: 0.3,
}
_OWN_STDS = {SHARE: 0.7, EXCESS: 0.4}
# The spread is expected at the geometric mean of so many metres and this share of the typical range.
_RADIO_STD, _STD_SHARE = 0.25, 0.025
_RADIO_OFFSET = 0.15  # metres: what a calibrated radio may still be off by


def prior_means(log: ScaledLog, height: float) -> Floats:
    means = np.zeros(SHARED + OWN * len(log.anchors))
    means[list(_MEANS)] = list(_MEANS.values())
    means[TAG_HEIGHT] = (height - log.origin[2]) / log.unit
    means[STD] = 0.5 * math.log(_STD_SHARE * _RADIO_STD / log.unit + (log.links.noise_std / log.unit) ** 2)
    return means


def offset_variance(std: Floats | float, log: ScaledLog) -> Floats:
    """The squared scale of the common offset's prior, which is Student's t with 3 degrees of freedom."""
    return 4 * np.square(std) + (_RADIO_OFFSET / log.unit) ** 2


def prior_precisions(site: Site, learn_height: bool) -> Floats:
    """Offsets have Student's t priors, here as the Gaussians of an EM step: most are small, but any may be large."""
    unit, std = site.log.unit, site.clear_std / site.log.unit
    squares, usual = site.parameters**2 + site.covariance.diagonal(), (std / 2) ** 2
    variances = np.empty(len(squares))
    variances[list(PRIOR_STDS)] = np.square(list(PRIOR_STDS.values()))
    variances[TAG_HEIGHT] = (HEIGHT_PRIOR_STD / unit) ** 2 if learn_height else 1e-18
    variances[OFFSET] = (3 * offset_variance(std, site.log) + squares[OFFSET]) / 4
    for parameter, spread in _OWN_STDS.items():
        variances[SHARED + parameter :: OWN] = spread**2
    own = squares[SHARED + OFFSET :: OWN]
    typical = (3 * usual + len(own) * np.median(own)) / (3 + len(own))
    variances[SHARED + OFFSET :: OWN] = (3 * typical + own) / 4
    # A stretch passes for an offset at first. So an offset makes room for one, unless the radios differ as much.
    unexplained = max((site.parameters[OFFSET] / 2) ** 2 - 4 * typical, 0)
    variances[STRETCH] = (3 * usual + unexplained + squares[STRETCH]) / 4
    return 1 / variances
