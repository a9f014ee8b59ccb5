"""Our estimator: the posterior, with the labels summed out."""

import numpy as np

from engine.assumptions import Assumptions, Options
from engine.estimate import ChannelFit, Estimate
from engine.posterior.range_laplace import no_modes
from engine.posterior.range_model import BLOCKED, log_density, pose
from engine.posterior.range_search import rough_fits, search
from engine.ranges import Ranges
from engine.regions import Ellipse


def bayes(ranges: Ranges, assumptions: Assumptions, options: Options, rng: np.random.Generator) -> Estimate:
    if assumptions.channel.nlos_per == "link":
        from engine.posterior.link import link_posterior

        return link_posterior(ranges, assumptions)
    if np.count_nonzero(ranges.counts) < (3 if assumptions.prior is None else 1):
        return Estimate.failure("Too few anchors have ranges.", "too-few-anchors")
    problem = pose(ranges, assumptions)
    modes = no_modes(problem)
    search(problem, rough_fits(problem), modes)
    best = modes.log_masses.argmax()
    if not np.isfinite(modes.log_masses[best]):
        return Estimate.failure("The ranges fit no position.")
    state, work = modes.centres[best], np.empty((2, len(ranges.values)))
    log_density(problem, state, work)
    root = np.linalg.inv(np.tril(modes.factors[best, :2, :2]))
    covariance, share = root @ root.T, 1 / (1 + np.exp(-state[6]))
    return Estimate(
        state[:2],
        covariance=covariance,
        region=Ellipse(state[:2], covariance),
        range_nlos=work[BLOCKED],
        link_nlos=np.bincount(ranges.anchor_index, work[BLOCKED], len(ranges.anchors)) / np.maximum(ranges.counts, 1),
        channel=ChannelFit(np.array([1 - share, share]), state[2:4], np.exp(-state[4:6] / 2)),
    )
