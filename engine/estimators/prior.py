"""The answer of someone who ignores the ranges: what every method that uses the prior starts from."""

import numpy as np

from engine.assumptions import Assumptions, Options
from engine.estimate import Estimate
from engine.ranges import Ranges
from engine.regions import Ellipse


def prior(ranges: Ranges, assumptions: Assumptions, options: Options, rng: np.random.Generator) -> Estimate:
    belief = assumptions.prior
    if belief is None:
        return Estimate.failure("There is no prior on the target.")
    return Estimate(belief.mean, covariance=belief.covariance, region=Ellipse(belief.mean, belief.covariance))
