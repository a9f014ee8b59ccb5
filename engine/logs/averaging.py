"""A few residuals fit a small spread with blocked links as well as a large one, so no single best site will do."""

from dataclasses import replace

import numpy as np
from scipy.special import softmax

from engine.arrays import Floats
from engine.logs.site import Site
from engine.logs.site_model import EXCESS, EXCESS_GROWTH, OFFSET, OWN, SHARE, SHARE_GROWTH, SHARED, STD
from engine.logs.site_priors import PRIOR_STDS, offset_variance

_VARIED = [STD, EXCESS, SHARE, SHARE_GROWTH, EXCESS_GROWTH]
_STRATA = np.array([0, 0.4, 0.7, 0.9, 1])  # of the spread's posterior; its upper tail sets the regions' size
_MOST_FIXES = 12  # that weigh each draw
_MOST_VARIED = 2000  # fixes; a tag may rest for longer, and each variant costs a solution of every fix
# Fixed draws with exactly a standard Gaussian's mean and covariance. The last coordinate is the offset's.
_HALF = np.sqrt(20) * np.linalg.qr(np.random.default_rng(0).standard_normal((20, len(_VARIED) + 1)))[0]
_DEVIATES = np.vstack([_HALF, -_HALF])


def averaged(site: Site, prior_means: Floats, worth: float) -> Site:
    """From the likeliest site to the posterior mean, with variants. The log counts as `worth` independent fixes."""
    trials, weights = _importance_sample(site, prior_means, worth)
    order = trials[:, STD].argsort()
    trials, passed = trials[order], np.append(0, weights[order].cumsum())
    parts = np.diff(np.clip(passed, _STRATA[:-1, None], _STRATA[1:, None]))  # (strata, trials)
    variants = tuple((float(part.sum()), _mean(site, trials, part / part.sum())) for part in parts)
    middle = _mean(site, trials, weights[order])
    if len(site.log.solvable) > _MOST_VARIED:
        return replace(site, parameters=middle)
    middle[STD] = weights[order] @ trials[:, STD]  # the upper tail should widen the regions, but not move the fixes
    return replace(site, parameters=middle, variants=variants)


def _mean(site: Site, trials: Floats, weights: Floats) -> Floats:
    parameters = site.parameters.copy()
    parameters[_VARIED] = weights @ trials[:, _VARIED]
    parameters[[STD, EXCESS]] = np.log(weights @ np.exp(trials[:, [STD, EXCESS]]))
    return parameters


def _importance_sample(site: Site, prior_means: Floats, worth: float) -> tuple[Floats, Floats]:
    """Two rounds, the second fitted to the first. The offset varies too, or its fit would hide a residual."""
    log, stds = site.log, np.array([PRIOR_STDS[each] for each in _VARIED])
    fixes = log.sample(min(round(4 * worth), _MOST_FIXES))
    trials = np.tile(site.parameters, (len(_DEVIATES), 1))
    own_offsets = site.parameters[SHARED + OFFSET :: OWN]
    centre = np.append((site.parameters - prior_means)[_VARIED] / stds, 0)
    scales, varied = np.append(stds, site.clear_std / log.unit), [*_VARIED, OFFSET]
    spread = first = np.diag(np.minimum(3 * site.covariance.diagonal()[varied] / scales**2, 1))
    for _ in range(2):
        draws = centre + _DEVIATES @ np.linalg.cholesky(spread).T
        trials[:, _VARIED] = prior_means[_VARIED] + stds * draws[:, :-1]
        std = np.sqrt(np.exp(2 * trials[:, STD]) + log.typical_variance)
        trials[:, OFFSET] = site.parameters[OFFSET] + std * draws[:, -1]
        variance = offset_variance(std, log)
        log_priors = np.log(std / np.sqrt(variance)) + _log_student(trials[:, OFFSET], variance)
        log_priors += _log_student(own_offsets, (std[:, None] / 2) ** 2).sum(axis=1)
        log_priors -= (draws[:, :-1] ** 2).sum(axis=1) / 2
        fits = np.array([replace(site, parameters=trial).log_likelihoods(fixes).mean() for trial in trials])
        weights = softmax(worth * fits + log_priors + (_DEVIATES**2).sum(axis=1) / 2)
        centre, trust = weights @ draws, 1 / (1 + 4 * weights @ weights)  # few effective draws say little of the spread
        spread = 1.2 * trust * ((draws - centre).T * weights) @ (draws - centre) + (1 - trust) * 0.8 * first
    return trials, weights


def _log_student(values: Floats, variances: Floats) -> Floats:
    """With 3 degrees of freedom, and 0 at the peak."""
    return -2 * np.log1p(values**2 / (3 * variances))
