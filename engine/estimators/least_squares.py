"""Nonlinear least squares, as a method of its own and as the coarse fit that other methods start from."""

import math

import numpy as np

from engine.arrays import Floats
from engine.assumptions import Assumptions, Channel, Options, Prior
from engine.error_mixture import nominal_mixture
from engine.estimate import Estimate
from engine.estimators.distance_fit import RADIUS, WEIGHT, empty_circles, local_minima
from engine.ranges import Ranges
from engine.regions import Ellipse

_RIVAL_MISFIT = 2 * math.log(4)  # a place that fits this much worse has 20% of the two places' likelihood


def ls(ranges: Ranges, assumptions: Assumptions, options: Options, rng: np.random.Generator) -> Estimate:
    """Every range counts alike. The covariance is the textbook one, scaled by the residuals."""
    if refusal := too_few_anchors(ranges):
        return refusal
    means = _link_means(ranges)
    minima = _search(ranges, means, ranges.counts)
    scatter = ranges.values - means[ranges.anchor_index]
    variance = (minima[0, 2] + scatter @ scatter) / (len(scatter) - 2)
    variance = max(variance, (1e-7 * np.abs(means).max()) ** 2, 1e-18)  # exact ranges leave only rounding
    minima[:, 2] /= variance
    return _best_of(minima, ranges, ranges.counts / variance)


def coarse_fit(ranges: Ranges, channel: Channel, prior: Prior | None = None) -> Estimate:
    """Least squares that takes each link's error for a Gaussian with the channel's mean and variance.

    A prior, if given, is taken to be round.
    """
    if prior is None and (refusal := too_few_anchors(ranges)):
        return refusal
    if prior is not None and not len(ranges.values):
        return Estimate(prior.mean, covariance=prior.covariance)
    shares, means, stds = nominal_mixture(channel)
    bias = shares @ means
    variance = shares @ (stds**2 + (means - bias) ** 2)
    repeated = stds[0] ** 2 if channel.nlos_per == "link" else variance  # the part that repeats average away
    counts = ranges.counts
    of_anchors = np.einsum("ijj->i", ranges.covariances) / 2
    weights = counts / (repeated + counts * (variance - repeated + of_anchors) + (counts == 0))
    minima = _search(ranges, _link_means(ranges) - bias, weights, prior)
    surprise = max(minima[0, 2] / max(np.count_nonzero(counts) - 2, 1), 1) if prior is None else 1
    minima[:, 2] /= surprise
    return _best_of(minima, ranges, weights / surprise, prior)


def starting_belief(ranges: Ranges, assumptions: Assumptions) -> Estimate:
    """The prior or, as section III-F of the VBL paper proposes where there is none, a coarse fit."""
    if assumptions.prior is None:
        return coarse_fit(ranges, assumptions.channel)
    return Estimate(assumptions.prior.mean, covariance=assumptions.prior.covariance)


def keep_ambiguity(estimate: Estimate, start: Estimate) -> Estimate:
    """Refining one of two places that both fit does not rule out the other."""
    if start.second_position is None:
        return estimate
    return estimate._replace(status="ambiguous", second_position=start.second_position)


def too_few_anchors(ranges: Ranges) -> Estimate | None:
    """The refusal of a method that has only the ranges to go by, if they come from fewer than three places."""
    starts, places = ranges.starts.tolist(), set()
    for i, (x, y) in enumerate(ranges.anchors.tolist()):
        if starts[i + 1] > starts[i]:
            places.add((x, y))
            if len(places) == 3:
                return None
    return Estimate.failure(f"It needs ranges to anchors in three places, and has {len(places)}.", "too-few-anchors")


def _link_means(ranges: Ranges) -> Floats:
    return np.bincount(ranges.anchor_index, ranges.values, len(ranges.anchors)) / np.maximum(ranges.counts, 1)


def _pull(prior: Prior | None) -> float:
    return 0.0 if prior is None else float(2 / np.trace(prior.covariance))


def _search(ranges: Ranges, radii: Floats, weights: np.ndarray, prior: Prior | None = None) -> Floats:
    """(starts, 3): x, y and the misfit of local minima, the best first."""
    origin = ranges.anchors[weights.argmax()] if prior is None else prior.mean
    circles = empty_circles(ranges.anchors, ranges.heights, float(origin[0]), float(origin[1]))
    circles[RADIUS], circles[WEIGHT] = radii, weights
    minima = local_minima(circles, _pull(prior))
    minima[:, :2] += origin
    return minima[minima[:, 2].argsort()]


def _best_of(minima: Floats, ranges: Ranges, weights: Floats, prior: Prior | None = None) -> Estimate:
    """The best minimum with its ellipse, and any other that fits almost as well and lies outside that ellipse."""
    position = minima[0, :2]
    distances = ranges.distances(position)
    directions = (position - ranges.anchors) / np.maximum(distances, 1e-300)[:, None]
    (xx, xy), (_, yy) = (directions.T * weights @ directions).tolist()
    # In line with the anchors, the ranges' slope says nothing sideways; their curvature still confines the target.
    curvature = 0.5 * math.sqrt(weights.max()) / max(distances[weights > 0].max(), weights.max() ** -0.5)
    lowest = 0.5 * (xx + yy - math.hypot(xx - yy, 2 * xy))
    floor = max(_pull(prior), curvature - lowest, 1e-12 * (xx + yy))
    xx, yy = xx + floor, yy + floor
    covariance = np.array([[yy, -xy], [-xy, xx]]) / (xx * yy - xy * xy)
    region = Ellipse(position, covariance)
    estimate = Estimate(position, covariance=covariance, region=region)
    rivals = minima[minima[:, 2] <= minima[0, 2] + _RIVAL_MISFIT, :2]
    dx, dy = (rivals - position).T
    apart = np.flatnonzero(xx * dx * dx + 2 * xy * dx * dy + yy * dy * dy > 4.6)  # the 90% ellipse
    return estimate._replace(status="ambiguous", second_position=rivals[apart[0]]) if len(apart) else estimate
