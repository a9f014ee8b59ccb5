"""The exact posterior, by sampling: the limit for any estimator with these priors."""

from functools import partial

import numpy as np

from engine.assumptions import Assumptions, Options
from engine.estimate import Estimate
from engine.posterior.mcmc_draws import stream_from
from engine.posterior.mcmc_link import run_link_chain
from engine.posterior.mcmc_summary import Draws, summarise_chain
from engine.posterior.range_model import Problem, improper_posterior, pose, with_silent_anchors
from engine.posterior.range_posterior import sample_range_posterior
from engine.ranges import Ranges

SAMPLES = 1000


def mcmc(
    ranges: Ranges, assumptions: Assumptions, options: Options, rng: np.random.Generator, samples: int = SAMPLES
) -> Estimate:
    if refusal := improper_posterior(ranges, assumptions):
        return refusal
    problem = pose(ranges, assumptions)
    if assumptions.channel.nlos_per == "range":
        estimate = sample_range_posterior(problem, samples, rng)
    else:
        estimate = summarise_chain(problem, partial(_draw_per_link, problem, rng), samples)
    return with_silent_anchors(estimate, ranges, assumptions.channel.nlos_ratio)


def _draw_per_link(problem: Problem, rng: np.random.Generator, count: int) -> Draws:
    samples, weights, blocked = np.empty((count, 2)), np.empty(count), np.zeros(len(problem.links))
    run_link_chain(problem, stream_from(rng), samples, weights, blocked)
    return Draws(samples, weights, {"link_nlos": blocked / weights.sum()})
