"""Learn a site from its log alone: Newton's method on the fixes' marginal likelihood, under weak priors."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from engine.arrays import Floats, Ints
from engine.logs.averaging import averaged
from engine.logs.scaled_log import ScaledLog
from engine.logs.site import RESOLUTION, Site
from engine.logs.site_model import EXCESS, OFFSET, OWN, SCATTER, SHARED, STD, STRETCH, TAG_HEIGHT, link_scores
from engine.logs.site_priors import prior_means, prior_precisions
from engine.logs.whereabouts import ANYWHERE, apply_whereabouts, learn_whereabouts
from engine.posterior.cells import LOG_DENSITY, X, Y

_FIRST_STD, _LEAST_SPREAD = 0.04, 1e-4  # a wide start lets a large offset be found
_MOST_STRETCH = 0.5

# Errors belong to places, and a tag revisits them: however long the log, a set of anchors sees only so many.
_PLACES = 20
_PLACE_RADIUS = 0.07  # of the typical range
_FEW_RESIDUALS = 30
_STAGES = ((100, 30, 0.1), (400, 4, 0.05))  # fixes for each set of anchors, most steps, the gain at which to stop
_MOST_FIXES = 4000


def learn_site(
    log: ScaledLog,
    height: float,
    learn_height: bool = False,
    progress: Callable[[float], None] = lambda done: None,
    rough: bool = False,
) -> Site:
    """`height` is the tag's in metres, or a first guess at it. The log must have a solvable fix.

    A `rough` site is learned from the first, smaller sample of fixes alone.
    """
    means = prior_means(log, height)
    start = means.copy()
    start[STD] = math.log(_FIRST_STD)
    site = Site(log, start, np.zeros((len(means), len(means))), ANYWHERE)

    sizes = np.diff(log.links.starts)[log.solvable]
    sets = len(np.unique(log.links.anchor_index)) / sizes.mean()
    most = len(sizes) / (1 + (len(sizes) - 1) / (_PLACES * sets))
    for stage, (count, steps, enough) in enumerate(_STAGES):
        fixes = log.sample(min(int(count * sets), _MOST_FIXES))
        rate, last_step, last_gain = 1.0, np.zeros(len(means)), 1.0
        for done in range(steps):
            progress((stage + done / steps) / len(_STAGES))
            site, scores, places = _score(site, fixes)
            worth = min(most, places)  # independent fixes
            precisions = prior_precisions(site, learn_height)
            gradient = worth * scores.mean(axis=0) - precisions * (site.parameters - means)
            information = _information(scores, worth, precisions)
            units = _step_units(site)
            step = np.linalg.solve(information + np.diag(units**-2), gradient)
            gain = step @ gradient
            rate = min(rate / max(1 - gradient @ last_step / last_gain, 0.6), 1)  # the secant rule, after an overshoot
            last_step = step * min(max(rate, 0.2), 1 / max(np.abs(step / units).max(), 1e-9))
            last_gain = max(gradient @ last_step, 1e-300)
            site = replace(
                site,
                parameters=_bounded(site.parameters + last_step),
                covariance=np.linalg.inv(information).astype(float),
            )
            if gain < enough:
                break
        if rough or len(fixes) == len(sizes):
            break

    if places * (sizes - 2).mean() >= _FEW_RESIDUALS:
        return site
    site, scores, _ = _score(averaged(site, means, worth), fixes)
    information = _information(scores, worth, prior_precisions(site, learn_height))
    return replace(site, covariance=np.linalg.inv(information).astype(float))


def _score(site: Site, fixes: Ints) -> tuple[Site, Floats, float]:
    """The site with fresh whereabouts, (fixes, parameters) the log-likelihoods' gradients, and a count of places."""
    links, std = site.log.links, site.clear_std / site.log.unit
    posteriors = [site.posterior(fix, RESOLUTION) for fix in fixes.tolist()]
    whereabouts = learn_whereabouts([cells for _, _, cells in posteriors], std)
    shared, own = np.empty((len(fixes), SHARED)), np.zeros((len(fixes), len(site.log.anchors), OWN))
    for row, (circles, terms, cells) in enumerate(posteriors):
        apply_whereabouts(cells, whereabouts)
        scores = link_scores(circles, terms, cells)
        scores[:, SCATTER] = scores[:, OFFSET] * links.scatters[links.of_fix(fixes[row])] / site.log.unit
        shared[row], own[row, links.anchor_index[links.of_fix(fixes[row])]] = scores.sum(axis=0), scores[:, :OWN]
    places = _count_places(np.array([cells[[X, Y], cells[LOG_DENSITY].argmax()] for _, _, cells in posteriors]), std)
    return replace(site, whereabouts=whereabouts), np.hstack([shared, own.reshape(len(fixes), -1)]), places


def _count_places(points: Floats, std: float) -> float:
    """About 1 for a tag at rest, whatever a few stray fixes say, and n for n points that lie apart."""
    neighbours = KDTree(points).query_ball_point(points, math.hypot(_PLACE_RADIUS, 1.5 * std), return_length=True)
    return len(points) / math.exp(np.log(neighbours).mean())


def _information(scores: Floats, worth: float, precisions: Floats) -> Floats:
    """Berndt, Hall, Hall and Hausman's, for `worth` independent fixes, plus the priors'."""
    scores = scores - scores.mean(axis=0) * (1 - 1 / worth)
    return worth / len(scores) * scores.T @ scores + np.diag(precisions)


def _step_units(site: Site) -> Floats:
    """The longest step of each parameter. They also damp the steps, since few scores understate the curvature."""
    std = site.clear_std / site.log.unit
    units = np.full(len(site.parameters), 0.7)
    mistaken = site.blocked_share**2 * site.excess_mean / site.log.unit  # an offset that passes for an excess
    units[OFFSET] = max(std, mistaken)
    units[SHARED + OFFSET :: OWN] = std
    units[STRETCH] = 2 * std
    units[TAG_HEIGHT] = 4 * std
    return units


def _bounded(parameters: Floats) -> Floats:
    """Exact ranges would shrink the spreads without end."""
    parameters[[STD, EXCESS]] = np.maximum(parameters[[STD, EXCESS]], math.log(_LEAST_SPREAD))
    parameters[STRETCH] = np.clip(parameters[STRETCH], -_MOST_STRETCH, _MOST_STRETCH)
    return parameters
