"""The posterior of one fix when each range is blocked by itself: an ellipse where that is right, else a chain."""

from typing import Any

import numpy as np

from engine.arrays import Floats, kernel
from engine.estimate import ChannelFit, Estimate
from engine.posterior.mcmc_draws import Stream, stream_from
from engine.posterior.mcmc_range import run_range_chain
from engine.posterior.mcmc_summary import NO_FIT, Draws, summarise_chain
from engine.posterior.range_averages import Averages, finish, no_averages
from engine.posterior.range_laplace import Modes, climb, mode_shares, no_modes
from engine.posterior.range_marginal import fit_ellipse
from engine.posterior.range_model import Problem
from engine.posterior.range_search import random_starts, survey
from engine.regions import Ellipse

SAMPLES = 400
RANDOM_STARTS = np.int64(24)  # a plain int would be a literal to Numba, which compiles again for each


def range_posterior(problem: Problem, rng: np.random.Generator) -> Estimate:
    modes, averages, covariance = no_modes(problem), no_averages(problem), np.empty((2, 2))
    if not _search_and_fit(problem, stream_from(rng), modes, averages, covariance):
        return _run_chain(problem, modes, SAMPLES, rng)
    position = averages.state[:2]
    return Estimate(position, covariance=covariance, region=Ellipse(position, covariance), **_rest(averages))


@kernel
def _search_and_fit(problem: Problem, stream: Stream, modes: Modes, averages: Averages, covariance: Floats) -> bool:
    """Finds the modes, and says whether an ellipse will do. One kernel, since each call from Python costs 4 µs."""
    fits, starts, is_plain, is_rugged = survey(problem)
    climb(problem, starts, modes)
    if not is_plain:
        climb(problem, random_starts(stream, problem, fits, modes, RANDOM_STARTS), modes)
    if not is_rugged and fit_ellipse(problem, modes, averages, covariance):
        return True
    if is_plain:
        climb(problem, random_starts(stream, problem, fits, modes, RANDOM_STARTS // 4), modes)
    return False


def sample_range_posterior(problem: Problem, count: int, rng: np.random.Generator) -> Estimate:
    (fits, starts, _, _), modes = survey(problem), no_modes(problem)
    climb(problem, starts, modes)
    climb(problem, random_starts(stream_from(rng), problem, fits, modes, 2 * RANDOM_STARTS), modes)
    return _run_chain(problem, modes, count, rng)


def _run_chain(problem: Problem, modes: Modes, count: int, rng: np.random.Generator) -> Estimate:
    tries = np.sqrt(mode_shares(modes, 1e-4))  # flattened, since Laplace's masses are rough
    if not tries.sum() > 0:
        return Estimate.failure(NO_FIT)

    def draw(length: int) -> Draws:
        samples, weights, averages = np.empty((length, 2)), np.empty(length), no_averages(problem)
        run_range_chain(problem, modes, tries / tries.sum(), stream_from(rng), samples, weights, averages)
        finish(problem, averages, weights.sum())
        return Draws(samples, weights, _rest(averages))

    return summarise_chain(problem, draw, count)


def _rest(averages: Averages) -> dict[str, Any]:
    """What an estimate says besides the position."""
    _, range_nlos, link_nlos, anchors, channel = averages
    fit = ChannelFit(channel[0], channel[1], channel[2])
    return {"range_nlos": range_nlos, "link_nlos": link_nlos, "anchors": anchors, "channel": fit}
