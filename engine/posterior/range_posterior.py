"""The posterior of one fix when each range is blocked by itself: an ellipse where that is right, else a chain."""

from typing import Any

import numpy as np

from engine.estimate import ChannelFit, Estimate
from engine.posterior.mcmc_draws import stream_from
from engine.posterior.mcmc_range import run_range_chain
from engine.posterior.mcmc_summary import NO_FIT, summarise_samples
from engine.posterior.range_averages import Averages, finish, no_averages
from engine.posterior.range_laplace import Modes, climb, mode_shares, no_modes
from engine.posterior.range_marginal import fit_ellipse
from engine.posterior.range_model import Problem
from engine.posterior.range_search import random_starts, survey
from engine.regions import Ellipse

SAMPLES = 500
RANDOM_STARTS = 24


def range_posterior(problem: Problem, rng: np.random.Generator) -> Estimate:
    (fits, starts, is_plain, is_rugged), modes = survey(problem), no_modes(problem)
    climb(problem, starts, modes)
    if not is_plain:
        climb(problem, random_starts(stream_from(rng), problem, fits, modes, RANDOM_STARTS), modes)
    averages, covariance = no_averages(problem), np.empty((2, 2))
    if not is_rugged and fit_ellipse(problem, modes, averages, covariance):
        position = averages.state[:2]
        return Estimate(position, covariance=covariance, region=Ellipse(position, covariance), **_rest(averages))
    if is_plain:
        climb(problem, random_starts(stream_from(rng), problem, fits, modes, RANDOM_STARTS // 4), modes)
    return _run_chain(problem, modes, SAMPLES, rng)


def sample_range_posterior(problem: Problem, count: int, rng: np.random.Generator) -> Estimate:
    (fits, starts, _, _), modes = survey(problem), no_modes(problem)
    climb(problem, starts, modes)
    climb(problem, random_starts(stream_from(rng), problem, fits, modes, 2 * RANDOM_STARTS), modes)
    return _run_chain(problem, modes, count, rng)


def _run_chain(problem: Problem, modes: Modes, count: int, rng: np.random.Generator) -> Estimate:
    tries = np.sqrt(mode_shares(modes, 1e-4))  # flattened, since Laplace's masses are rough
    if not tries.sum() > 0:
        return Estimate.failure(NO_FIT)
    samples, weights, averages = np.empty((count, 2)), np.empty(count), no_averages(problem)
    run_range_chain(problem, modes, tries / tries.sum(), stream_from(rng), samples, weights, averages)
    finish(problem, averages, weights.sum())
    estimate = summarise_samples(problem, samples, weights)
    return estimate._replace(**_rest(averages)) if estimate.solved else estimate


def _rest(averages: Averages) -> dict[str, Any]:
    """What an estimate says besides the position."""
    _, range_nlos, link_nlos, anchors, channel = averages
    fit = ChannelFit(channel[0], channel[1], channel[2])
    return {"range_nlos": range_nlos, "link_nlos": link_nlos, "anchors": anchors, "channel": fit}
