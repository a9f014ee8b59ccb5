"""Variational Bayesian localization (Li, Ma, Yang and Wong): its priors, its particles and its outputs."""

import math
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Ints, kernel
from engine.assumptions import Assumptions, Channel, Options
from engine.error_mixture import blocked_moments
from engine.estimate import ChannelFit, Estimate
from engine.estimators.least_squares import keep_ambiguity, starting_belief
from engine.estimators.vbl_steps import LABEL_COUNT, MEAN, SCATTER, SPREAD_COUNT, iterate
from engine.ranges import Ranges
from engine.regions import Ellipse
from engine.spiral import normal_spirals

MAX_BYTES = 10**9


@dataclass(frozen=True)
class History:
    """Row 0 is the start, and row n the state after n of the T iterations."""

    elbo: Floats  # (T,) from the first iteration on
    weights: Floats  # (T + 1, P)
    anchor_weights: Floats  # (T + 1, M, P)
    range_nlos: Floats  # (T + 1, N)
    channels: list[ChannelFit]


def vbl(
    ranges: Ranges,
    assumptions: Assumptions,
    options: Options,
    rng: np.random.Generator,
    *,
    record: bool = False,
    tolerance: float = 1e-5,
) -> Estimate:
    """It stops once the ELBO gains less than `tolerance`. With `record`, the estimate's `trace` is a `History`."""
    anchor_count, count = len(ranges.anchors), options.particles
    recorded = record * options.iterations * (anchor_count * count + len(ranges.values))
    if 8 * (anchor_count * count**2 + recorded) > MAX_BYTES:
        advice = "particles or iterations" if record else "particles"
        return Estimate.failure(f"With {anchor_count} anchors, {count} particles need over 1 GB. Use fewer {advice}.")
    if not len(ranges.values):
        return Estimate.failure("No anchor has a range.", "too-few-anchors")
    start = starting_belief(ranges, assumptions)
    if start.covariance is None:
        return start

    if options.particle_layout == "spiral":
        samples = normal_spirals(count, rng.random(anchor_count + 1))
    else:
        samples = rng.standard_normal((anchor_count + 1, count, 2))
    target, anchors = _place(
        samples, start.position, start.covariance, ranges.anchors, ranges.covariances, ranges.heights
    )
    prior = _channel_prior(assumptions.channel)
    elbo, path, weights, anchor_weights, nlos, channels = iterate(
        target, anchors, start.position, ranges.starts, ranges.values, prior, options.iterations, tolerance, record
    )
    last = len(elbo) if record else 0
    anchor_weights = anchor_weights.reshape(-1, anchor_count, count)
    history = None
    if record:
        rows = slice(last + 1)
        history = History(elbo, weights[rows], anchor_weights[rows], nlos[rows], [*map(_channel_fit, channels[rows])])
    position, channel = path[-1], channels[last]
    weights, anchor_weights, nlos = weights[last], anchor_weights[last], nlos[last]
    covariance, refined, link_nlos = _summarise(target, samples, ranges.starts, weights, anchor_weights, nlos, channel)
    estimate = Estimate(
        position,
        covariance=covariance,
        region=Ellipse(position, covariance),
        samples=samples[0],
        weights=weights,
        range_nlos=nlos,
        link_nlos=link_nlos,
        anchors=refined,
        anchor_samples=samples[1:],
        anchor_weights=anchor_weights,
        channel=_channel_fit(channel),
        path=path,
        trace=history,
    )
    return keep_ambiguity(estimate, start)


def _channel_prior(channel: Channel) -> Floats:
    """(5) and (6), with W̄ = 1/(v̄δ²)."""
    blocked_mean, blocked_std = blocked_moments(channel)
    beta, clear, blocked = channel.mean_strength, channel.los_strength, channel.nlos_strength
    means, scatters = (channel.los_mean, blocked_mean), (clear * channel.los_std**2, blocked * blocked_std**2)
    return np.array([*means, beta, beta, *scatters, clear, blocked, *channel.label_counts], dtype=float).reshape(5, 2)


def _channel_fit(channel: Floats) -> ChannelFit:
    """(40), (36) and (37)."""
    rows = channel.tolist()
    (clear, blocked), scatters, counts = rows[LABEL_COUNT], rows[SCATTER], rows[SPREAD_COUNT]
    shares = np.array([clear / (clear + blocked), blocked / (clear + blocked)])
    stds = np.array([math.sqrt(scatters[0] / counts[0]), math.sqrt(scatters[1] / counts[1])])
    return ChannelFit(shares, channel[MEAN], stds)


@kernel
def _place(
    samples: Floats, mean: Floats, covariance: Floats, anchors: Floats, covariances: Floats, heights: Floats
) -> tuple[Floats, Floats]:
    """(49): turn standard normals into particles, the target's first, in place. Returns them as `iterate` wants."""
    count = samples.shape[1]
    target, columns = np.empty((2, count)), np.empty((3, len(anchors) * count))
    for i in range(-1, len(anchors)):
        centre, spread = (mean, covariance) if i < 0 else (anchors[i], covariances[i])
        xx = math.sqrt(spread[0, 0])  # a Cholesky factor that allows zeros
        yx = spread[1, 0] / xx if xx > 0 else 0.0
        yy = math.sqrt(max(spread[1, 1] - yx * yx, 0.0))
        for j in range(count):
            dx, dy = xx * samples[i + 1, j, 0], yx * samples[i + 1, j, 0] + yy * samples[i + 1, j, 1]
            samples[i + 1, j, 0], samples[i + 1, j, 1] = centre[0] + dx, centre[1] + dy
            if i < 0:
                target[0, j], target[1, j] = dx, dy
            else:
                columns[0, i * count + j] = centre[0] - mean[0] + dx
                columns[1, i * count + j] = centre[1] - mean[1] + dy
                columns[2, i * count + j] = heights[i]
    return target, columns


@kernel
def _summarise(
    target: Floats,
    samples: Floats,
    starts: Ints,
    weights: Floats,
    anchor_weights: Floats,
    nlos: Floats,
    channel: Floats,
) -> tuple[Floats, Floats, Floats]:
    """The cloud's covariance, the anchors of (56), and each link's mean NLOS probability."""
    covariance, anchors, link_nlos = np.zeros((2, 2)), np.zeros((len(starts) - 1, 2)), np.empty(len(starts) - 1)
    x = y = 0.0
    for t in range(len(weights)):
        x, y = x + weights[t] * target[0, t], y + weights[t] * target[1, t]
    for t in range(len(weights)):
        dx, dy = target[0, t] - x, target[1, t] - y
        covariance[0, 0] += weights[t] * dx * dx
        covariance[0, 1] += weights[t] * dx * dy
        covariance[1, 1] += weights[t] * dy * dy
    covariance[1, 0] = covariance[0, 1]
    share = channel[LABEL_COUNT, 1] / (channel[LABEL_COUNT, 0] + channel[LABEL_COUNT, 1])
    for i in range(len(anchors)):
        for j in range(len(weights)):
            anchors[i, 0] += anchor_weights[i, j] * samples[i + 1, j, 0]
            anchors[i, 1] += anchor_weights[i, j] * samples[i + 1, j, 1]
        total = 0.0
        for n in range(starts[i], starts[i + 1]):
            total += nlos[n]
        link_nlos[i] = total / (starts[i + 1] - starts[i]) if starts[i + 1] > starts[i] else share
    return covariance, anchors, link_nlos
