"""From a chain's samples to one place or two."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.estimate import Estimate
from engine.posterior.mcmc_mixture import component_densities, fit_mixture, mixture_log_density
from engine.posterior.mcmc_region import BLOCK, fit_region
from engine.posterior.modes import VALLEY, Places, choose_places
from engine.posterior.range_model import XX, YY, Problem

NO_FIT = "The ranges fit no position under this channel."
LONG = 3200  # samples, which measure a valley to about 0.2 nats
FINE_COMPONENTS = 16
DOUBTFUL_VALLEYS = (1.0, 6.0)  # nats: what a short chain may make of a valley that is `VALLEY` deep
SLIGHT_SHIFT = 0.15  # of the RMS error; a position that far from the mean has 1% more
_RIDGE = np.sin(np.linspace(0, np.pi / 2, 15)) ** 2


class Draws(NamedTuple):
    samples: Floats  # (P, 2)
    weights: Floats  # (P,)
    rest: dict[str, Any]  # the estimate's fields besides the position


def summarise_chain(problem: Problem, draw: Callable[[int], Draws], count: int) -> Estimate:
    """From `count` samples or, if they leave a second hump in doubt, from a chain eight times as long.

    The position jumps with that hump's share and with the valley before it, and a short chain measures neither well.
    """
    estimate, is_doubtful = _summarise(problem, draw(count))
    return _summarise(problem, draw(8 * count))[0] if is_doubtful else estimate


def _summarise(problem: Problem, draws: Draws) -> tuple[Estimate, bool]:
    samples, weights, rest = draws
    is_fitted = np.arange(len(samples)) // BLOCK % 5 % 2 == 1  # two runs in five
    if not (np.isfinite(samples).all() and all(0 < weights[part].sum() < np.inf for part in (is_fitted, ~is_fitted))):
        return Estimate.failure(NO_FIT), False
    rank = len(weights) - math.isqrt(len(weights))
    weights = np.minimum(weights, 10 * np.partition(weights, rank)[rank])  # so that no few samples carry everything
    weights /= weights.sum()
    points, finest = np.ascontiguousarray(samples.T), _finest_width(problem)
    region = fit_region(samples, weights, is_fitted, finest, problem.links[:, :2])

    if len(samples) >= LONG:
        mixture = fit_mixture(points, weights * len(weights), FINE_COMPONENTS, finest)
        [places], is_doubtful = _places(points, weights, mixture, VALLEY), False
    else:
        places, split, joined = _places(points, weights, region.mixture, VALLEY, *DOUBTFUL_VALLEYS)
        # Only plainly separate places, or plainly one, have the same centre however the valleys are judged.
        centre = weights @ samples if joined.second is None else joined.position
        is_doubtful = math.dist(split.main_weights @ samples, centre) > SLIGHT_SHIFT * places.covariance.trace() ** 0.5
    estimate = Estimate(
        places.position,
        "ok" if places.second is None else "ambiguous",
        covariance=places.covariance,
        region=region,
        second_position=places.second,
        samples=samples,
        weights=weights,
        **rest,
    )
    return estimate, is_doubtful


def _finest_width(problem: Problem) -> float:
    """The posterior's width if every link were clear and all pointed one way: none is much narrower."""
    counts = problem.starts[1:] - problem.starts[:-1]
    information = counts / (problem.variances[0] + counts * (problem.links[:, XX] + problem.links[:, YY]) / 2)
    return float(information.sum() + problem.prior_precision[0] + problem.prior_precision[2]) ** -0.5


def _places(points: Floats, weights: Floats, mixture: Floats, *valleys: float) -> list[Places]:
    """For each depth of valley that may part two modes."""
    passes, nearest = _passes(mixture), component_densities(mixture, points).argmax(axis=0)
    labellings = [_label_modes(passes, valley) for valley in valleys]
    places = {modes: choose_places(points, weights, np.array(modes)[nearest]) for modes in set(labellings)}
    return [places[modes] for modes in labellings]


def _passes(mixture: Floats) -> list[list[float]]:
    """The lowest log-density on the way from each component's centre to each other's.

    The way is Ray and Lindsay's ridgeline, μ₁ + aΣ₁(aΣ₁ + (1 − a)Σ₂)⁻¹(μ₂ − μ₁), which follows an arc round its bend.
    """
    own, other = mixture.T[1:, :, None, None], mixture.T[1:, None, :, None]
    (dx, dy), (xx, xy, yy) = other[:2] - own[:2], _RIDGE * own[2:] + (1 - _RIDGE) * other[2:]
    scale = _RIDGE / (xx * yy - xy * xy)
    ways = own[:2] + own[2:4] * (scale * (yy * dx - xy * dy)) + own[3:] * (scale * (xx * dy - xy * dx))
    return mixture_log_density(mixture, ways.reshape(2, -1).T).reshape(scale.shape).min(axis=2).tolist()


def _label_modes(passes: list[list[float]], valley: float) -> tuple[int, ...]:
    """Each component's mode, numbered from 1. Peaks are joined over the highest passes first."""
    peaks = list(range(len(passes)))
    pairs = [(passes[i][j], i, j) for i in peaks for j in range(i)]
    for height, i, j in sorted(pairs, reverse=True):
        if peaks[i] != peaks[j]:
            lower, higher = sorted((peaks[i], peaks[j]), key=lambda peak: passes[peak][peak])
            if passes[lower][lower] - height < valley:
                peaks = [higher if peak == lower else peak for peak in peaks]
    return tuple(peak + 1 for peak in peaks)
