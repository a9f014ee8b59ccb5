"""Draw a scenario's truth and its ranges."""

from dataclasses import dataclass

import numpy as np
from scipy.special import betaincinv, gammaincinv, ndtri

from engine.arrays import Bools, Floats
from engine.estimate import ChannelFit
from engine.noise import uniforms
from engine.ranges import Ranges
from engine.scenario import Scenario
from engine.walls import walled_links

_TARGET_KEY = np.array([2**32])  # beyond every name's key


@dataclass(frozen=True)
class Labels:
    """What the paper tells its PSO baselines."""

    nlos: Bools  # (N,) per range
    channel: ChannelFit


@dataclass(frozen=True)
class Truth:
    position: Floats  # (2,)
    anchors: Floats  # (M, 2)
    labels: Labels


def simulate(scene: Scenario, trial: int = 0) -> tuple[Ranges, Truth]:
    """One trial: the target and the anchors come from their priors. It depends on the seed and `trial` alone."""
    layout = scene.layout
    centre = np.array([scene.target.x, scene.target.y], dtype=float)
    own = uniforms(scene.seed, trial, _TARGET_KEY, 7)[0]
    position = centre + scene.target.variance**0.5 * ndtri(own[:2])
    channel = _draw_channel(scene, own[2:])

    draws = uniforms(scene.seed, trial, layout.noise_keys, 3 + 2 * scene.k)
    for_anchor, for_excess, for_label, for_noise = draws[:, :2], draws[:, 2], draws[:, 3::2], draws[:, 4::2]
    anchors = layout.anchors + np.sqrt(layout.variances)[:, None] * ndtri(for_anchor)
    nlos = for_label < channel.shares[1]
    if scene.nlos_per == "range":
        label = nlos.astype(np.intp)
        errors = channel.means[label] + channel.stds[label] * ndtri(for_noise)
    else:
        # Walls cut the link to where the anchor is mounted: a survey error does not move it through its wall.
        blocked = nlos[:, 0] | walled_links(position, layout.anchors, layout.walls)
        nlos = np.repeat(blocked[:, None], scene.k, axis=1)
        excess = -scene.nlos_mean * np.log(for_excess) * blocked
        errors = channel.means[0] + excess[:, None] + channel.stds[0] * ndtri(for_noise)

    values = np.sqrt(((anchors - position) ** 2).sum(axis=1) + layout.heights**2)[:, None] + errors
    heard = within_reach(scene, centre)
    starts = np.zeros(len(heard) + 1, np.int64)
    starts[1:] = scene.k * heard.cumsum()
    covariances = layout.variances[:, None, None] * np.eye(2)
    ranges = Ranges(layout.anchors, covariances, layout.heights, starts, values[heard].ravel())
    return ranges, Truth(position, anchors, Labels(nlos[heard].ravel(), channel))


def within_reach(scene: Scenario, position: Floats) -> Bools:
    """(M,) the anchors that a radio at this position hears."""
    if scene.reach is None:
        return np.ones(len(scene.anchors), np.bool_)
    return np.hypot(*(scene.layout.anchors - position).T) <= scene.reach


def _draw_channel(scene: Scenario, draws: Floats) -> ChannelFit:
    """The nominal channel or, by inverting five uniforms, one from the priors (5) and (6)."""
    ratio = scene.nlos_ratio
    means = np.array([scene.los_mean, scene.nlos_mean], dtype=float)
    stds = np.array([scene.los_std, scene.nlos_std], dtype=float)
    if scene.channel_draw == "prior":
        clear, blocked = scene.label_counts
        ratio = betaincinv(blocked, clear, draws[0]) if blocked else 0.0
        shapes = np.array([scene.los_strength, scene.nlos_strength]) / 2
        stds /= np.sqrt(gammaincinv(shapes, draws[1:3]) / shapes)
        if scene.nlos_per == "range":
            means += stds / scene.mean_strength**0.5 * ndtri(draws[3:])
    if scene.nlos_per == "link":  # the moments of noise plus an exponential excess
        means[1], stds[1] = means[0] + scene.nlos_mean, np.hypot(stds[0], scene.nlos_mean)
    return ChannelFit(np.array([1 - ratio, ratio], dtype=float), means, stds)
