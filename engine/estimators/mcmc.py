"""The exact posterior, by sampling: the limit for any estimator with these priors."""

import numpy as np

from engine.assumptions import Assumptions, Options
from engine.estimate import Estimate
from engine.posterior.mcmc_draws import stream_from
from engine.posterior.mcmc_link import run_link_chain
from engine.posterior.mcmc_summary import summarise_samples
from engine.posterior.range_model import Problem, improper_posterior, pose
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
        return sample_range_posterior(problem, samples, rng)
    return _sample_link_posterior(problem, samples, assumptions.channel.nlos_ratio, rng)


def _sample_link_posterior(problem: Problem, count: int, ratio: float, rng: np.random.Generator) -> Estimate:
    heard = np.diff(problem.starts) > 0
    problem = problem._replace(links=problem.links[heard], starts=np.unique(problem.starts))
    samples, weights, blocked = np.empty((count, 2)), np.empty(count), np.zeros(len(problem.links))
    run_link_chain(problem, stream_from(rng), samples, weights, blocked)
    estimate = summarise_samples(problem, samples, weights)
    if not estimate.solved:
        return estimate
    link_nlos = np.full(len(heard), ratio, dtype=float)
    link_nlos[heard] = blocked / weights.sum()
    return estimate._replace(link_nlos=link_nlos)
