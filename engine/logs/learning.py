"""Learn a site from its log alone: Newton's method on the fixes' marginal likelihood, under weak priors."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.special import softmax

from engine.arrays import Floats, Ints
from engine.logs.scaled_log import ScaledLog
from engine.logs.site import Site
from engine.logs.site_model import (
    EXCESS,
    EXCESS_GROWTH,
    OFFSET,
    OFFSET_GROWTH,
    OWN,
    SHARE,
    SHARE_GROWTH,
    SHARED,
    STD,
    TAG_HEIGHT,
    WILD_SHARE,
    WILD_WIDTH,
    link_scores,
)
from engine.logs.whereabouts import ANYWHERE, apply_whereabouts, learn_whereabouts
from engine.posterior.cells import log_evidence

# Each prior's mean and standard deviation. The offsets' and the height's are set in `_prior_precisions`.
_PRIORS = {
    SHARE: (-1.0, 1.2),
    EXCESS: (math.log(0.1), 1.2),
    STD: (math.log(0.012), 1.2),
    WILD_SHARE: (-5.0, 1.0),
    WILD_WIDTH: (math.log(0.25), 1.0),
    SHARE_GROWTH: (0.5, 1.0),
    EXCESS_GROWTH: (0.3, 0.5),
}
_OWN_STDS = {SHARE: 0.7, EXCESS: 0.4}
_RADIO_OFFSET = 0.15  # metres: what a calibrated radio may still be off by
HEIGHT_PRIOR_STD = 3.0  # metres
_FIRST_STD, _LEAST_SPREAD = 0.04, 1e-4  # a wide start lets a large offset be found

# Errors belong to places, and a tag revisits them: however long the log, a set of anchors sees only so many.
_PLACES = 20
_FEW_RESIDUALS = 20
_STAGES = ((100, 30, 0.3), (400, 4, 0.1))  # fixes for each set of anchors, most steps, the gain at which to stop
_MOST_FIXES = 4000
_RESOLUTION = 20


def learn_site(
    log: ScaledLog, height: float, learn_height: bool = False, progress: Callable[[float], None] = lambda done: None
) -> Site:
    """`height` is the tag's in metres, or a first guess at it. The log must have a solvable fix."""
    means = np.zeros(SHARED + OWN * len(log.anchors))
    means[list(_PRIORS)] = [mean for mean, _ in _PRIORS.values()]
    means[TAG_HEIGHT] = (height - log.origin[2]) / log.unit
    means[STD] = math.log(math.hypot(math.exp(means[STD]), log.links.noise_std / log.unit))
    start = means.copy()
    start[STD] = math.log(_FIRST_STD)
    site = Site(log, start, np.zeros((len(means), len(means))), ANYWHERE)

    sizes = np.diff(log.links.starts)[log.solvable]
    sets = len(np.unique(log.links.anchor_index)) / sizes.mean()
    worth = len(sizes) / (1 + (len(sizes) - 1) / (_PLACES * sets))  # independent fixes
    for stage, (count, steps, enough) in enumerate(_STAGES):
        fixes = log.sample(min(int(count * sets), _MOST_FIXES))
        rate, last_step, last_gain = 1.0, np.zeros(len(means)), 1.0
        for done in range(steps):
            progress((stage + done / steps) / len(_STAGES))
            site, scores = _score(site, fixes)
            precisions = _prior_precisions(site, learn_height)
            gradient = worth * scores.mean(axis=0) - precisions * (site.parameters - means)
            scores -= scores.mean(axis=0) * (1 - 1 / len(fixes))
            information = worth / len(fixes) * scores.T @ scores + np.diag(precisions)  # Berndt, Hall, Hall and Hausman
            units = _step_units(site)
            step = np.linalg.solve(information + np.diag(units**-2), gradient)
            gain = step @ gradient
            rate = min(rate / max(1 - gradient @ last_step / last_gain, 0.6), 1)  # the secant rule, after an overshoot
            last_step = step * min(max(rate, 0.2), 1 / max(np.abs(step / units).max(), 1e-9))
            last_gain = max(gradient @ last_step, 1e-300)
            site = replace(
                site, parameters=_bounded(site.parameters + last_step), covariance=np.linalg.inv(information)
            )
            if gain < enough:
                break
        if len(fixes) == len(sizes):
            break

    return _allow_for_few(site, means[STD]) if (sizes - 2).sum() < _FEW_RESIDUALS else site


def _allow_for_few(site: Site, prior_mean: float) -> Site:
    """A few residuals fit a small spread with blocked links as well as a large one: take its posterior mean square."""
    deviates = np.linspace(-3, 3, 13)
    trials = np.tile(site.parameters, (len(deviates), 1))
    trials[:, STD] = prior_mean + _PRIORS[STD][1] * deviates
    fits = [log_likelihoods(replace(site, parameters=trial), site.log.solvable).sum() for trial in trials]
    parameters = site.parameters.copy()
    parameters[STD] = 0.5 * math.log(softmax(fits - deviates**2 / 2) @ np.exp(2 * trials[:, STD]))
    return replace(site, parameters=parameters)


def log_likelihoods(site: Site, fixes: Ints) -> Floats:
    """Each fix's log marginal likelihood under a flat prior."""
    return np.array([log_evidence(site.posterior(fix, _RESOLUTION)[2]) for fix in fixes.tolist()])


def _score(site: Site, fixes: Ints) -> tuple[Site, Floats]:
    """The site with its whereabouts brought up to date, and (fixes, parameters) the log-likelihoods' gradients."""
    links = site.log.links
    posteriors = [site.posterior(fix, _RESOLUTION) for fix in fixes.tolist()]
    whereabouts = learn_whereabouts([cells for _, _, cells in posteriors], site.clear_std / site.log.unit)
    shared, own = np.empty((len(fixes), SHARED)), np.zeros((len(fixes), len(site.log.anchors), OWN))
    for row, (circles, terms, cells) in enumerate(posteriors):
        apply_whereabouts(cells, whereabouts)
        scores = link_scores(circles, terms, cells)
        shared[row], own[row, links.anchor_index[links.of_fix(fixes[row])]] = scores.sum(axis=0), scores[:, :OWN]
    return replace(site, whereabouts=whereabouts), np.hstack([shared, own.reshape(len(fixes), -1)])


def _prior_precisions(site: Site, learn_height: bool) -> Floats:
    """Offsets have Student's t priors, here as the Gaussians of an EM step: most are small, but any may be large."""
    unit, std = site.log.unit, site.clear_std / site.log.unit
    squares = site.parameters**2 + site.covariance.diagonal()
    variances = np.empty(len(squares))
    variances[list(_PRIORS)] = [spread**2 for _, spread in _PRIORS.values()]
    variances[TAG_HEIGHT] = (HEIGHT_PRIOR_STD / unit) ** 2 if learn_height else 1e-18
    variances[OFFSET] = (3 * ((2 * std) ** 2 + (_RADIO_OFFSET / unit) ** 2) + squares[OFFSET]) / 4
    variances[OFFSET_GROWTH] = (std / 2) ** 2
    for parameter, spread in _OWN_STDS.items():
        variances[SHARED + parameter :: OWN] = spread**2
    own, usual = squares[SHARED + OFFSET :: OWN], (std / 2) ** 2
    typical = (3 * usual + len(own) * np.median(own)) / (3 + len(own))
    variances[SHARED + OFFSET :: OWN] = (3 * typical + own) / 4
    return 1 / variances


def _step_units(site: Site) -> Floats:
    """The longest step of each parameter. They also damp the steps, since few scores understate the curvature."""
    std = site.clear_std / site.log.unit
    units = np.full(len(site.parameters), 0.7)
    units[OFFSET] = max(
        std, site.blocked_share**2 * site.excess_mean / site.log.unit
    )  # so that an offset mistaken for an excess is soon made up
    units[OFFSET_GROWTH] = units[SHARED + OFFSET :: OWN] = std
    units[TAG_HEIGHT] = 4 * std
    return units


def _bounded(parameters: Floats) -> Floats:
    """Exact ranges would shrink the spreads without end."""
    parameters[[STD, EXCESS]] = np.maximum(parameters[[STD, EXCESS]], math.log(_LEAST_SPREAD))
    return parameters
