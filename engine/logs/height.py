"""Learn a site together with its tag's height, where the log can tell it."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from engine.errors import InputError
from engine.logs.learning import learn_site
from engine.logs.scaled_log import ScaledLog
from engine.logs.site import Site
from engine.logs.site_model import TAG_HEIGHT
from engine.logs.site_priors import HEIGHT_PRIOR_STD

_FIRST_GUESS = 1.5  # metres from the anchors
_ABOVE_MARGIN = 0.1  # nats a fix by which a tag above the anchors must fit better; tags are usually below


def learn_site_and_height(log: ScaledLog, progress: Callable[[float], None]) -> Site:
    """Above and below the anchors are separate optima, or the same one if the anchors are level."""
    heights = log.anchors[log.links.anchor_index, 2] * log.unit
    if np.ptp(heights) < 0.05:
        site = learn_site(log, log.origin[2] - _FIRST_GUESS, True, progress)
    else:
        below = learn_site(log, log.origin[2] - _FIRST_GUESS, True, lambda done: progress(done / 2))
        above = learn_site(log, log.origin[2] + _FIRST_GUESS, True, lambda done: progress(0.5 + done / 2))
        fixes = log.sample(200)
        gain = (above.log_likelihoods(fixes) - below.log_likelihoods(fixes)).mean()
        site = above if gain > _ABOVE_MARGIN + 3 / len(fixes) else below

    lift = np.abs(heights + log.origin[2] - site.height)
    site = _with_bounded_doubt(site, math.sqrt(np.mean(lift**2)))
    # What the doubt that is left does to a typical range.
    distances = np.maximum(log.values * log.unit, lift)
    effects = np.sqrt(distances**2 + (2 * lift + site.height_std) * site.height_std) - distances
    if np.median(effects) > max(site.clear_std, 0.02):
        raise InputError(
            "The anchors have heights, and this log cannot tell the tag's well enough. Give it with --height, "
            "measured as the anchors' are."
        )
    return site


def _with_bounded_doubt(site: Site, lift: float) -> Site:
    """Level with the anchors, ranges do not change with the height at first order, but they do with its square."""
    of_ranges = max(site.height_std**-2 - HEIGHT_PRIOR_STD**-2, 1e-12) ** -0.5
    std = min(site.height_std, math.sqrt(lift**2 + 2 * lift * of_ranges) - lift)
    covariance = site.covariance.copy()
    covariance[TAG_HEIGHT] *= std / site.height_std
    covariance[:, TAG_HEIGHT] *= std / site.height_std
    return replace(site, covariance=covariance)
