"""Our estimator: the posterior, with the labels summed out."""

import numpy as np

from engine.assumptions import Assumptions, Options
from engine.estimate import Estimate
from engine.posterior.link import link_posterior
from engine.posterior.range_model import improper_posterior, pose, with_silent_anchors
from engine.posterior.range_posterior import range_posterior
from engine.ranges import Ranges


def bayes(ranges: Ranges, assumptions: Assumptions, options: Options, rng: np.random.Generator) -> Estimate:
    if assumptions.channel.nlos_per == "link":
        return link_posterior(ranges, assumptions)
    if refusal := improper_posterior(ranges, assumptions):
        return refusal
    estimate = range_posterior(pose(ranges, assumptions), rng)
    return with_silent_anchors(estimate, ranges, assumptions.channel.nlos_ratio)
