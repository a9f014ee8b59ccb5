"""Draw a scenario's truth and its ranges."""

from dataclasses import dataclass

import numpy as np
from scipy.special import betaincinv, gammaincinv, ndtri

from engine.arrays import Bools, Floats
from engine.assumptions import Prior
from engine.cooperation import exchange, with_nodes_at
from engine.error_mixture import nominal_mixture
from engine.estimate import ChannelFit
from engine.network import Network
from engine.noise import uniforms
from engine.ranges import Ranges
from engine.scenario import Scenario, noise_key, require_scenario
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
    anchors: Floats  # (M, 2), followed by the nodes
    labels: Labels


def simulate(scene: Scenario, trial: int = 0) -> tuple[Ranges, Truth]:
    """One trial: the target and the anchors come from their priors. It depends on the seed and `trial` alone.

    Nodes follow the anchors, each as an uncertain anchor at the position that it has worked out for itself.
    """
    require_scenario(scene)
    network, keys, first_node = scene.network, scene.layout.noise_keys, len(scene.anchors)
    if scene.nodes:
        keys = np.append(keys, [noise_key(node.name) for node in scene.nodes])
    own = uniforms(scene.seed, trial, _TARGET_KEY, 7)[0]
    draws = uniforms(scene.seed, trial, keys, 3 + 2 * scene.k)
    channel = _draw_channel(scene, own[2:])
    normals = ndtri(np.concatenate([draws[:, :2], own[None, :2]]))
    places = network.positions[:, :2] + np.sqrt(network.variances)[:, None] * normals

    ranges, nlos = _listen(scene, network, places, channel, len(keys), draws)
    if scene.nodes:
        heard, priors = [], []
        for node in range(first_node, len(keys)):
            # A key for each pair, the same from either end: two nodes share their link's ranges.
            pairs = 2**33 + (np.minimum(keys, keys[node]) << 30) + np.maximum(keys, keys[node])
            link_draws = uniforms(scene.seed, trial, pairs, draws.shape[1])
            heard.append(_listen(scene, network, places, channel, node, link_draws)[0])
            priors.append(Prior(ranges.anchors[node], ranges.covariances[node]))
        ranges = with_nodes_at(ranges, exchange(heard, priors, scene.assumptions.channel))
    return ranges, Truth(places[-1], places[:-1], Labels(nlos, channel))


def _listen(
    scene: Scenario, network: Network, places: Floats, channel: ChannelFit, radio: int, draws: Floats
) -> tuple[Ranges, Bools]:
    """One radio's ranges to the anchors and the nodes, which stand at their priors, and each range's label."""
    for_excess, for_label, for_noise = draws[:, 2], draws[:, 3::2], draws[:, 4::2]
    believed = network.positions[:-1, :2].copy()
    nlos = for_label < channel.shares[1]
    if scene.nlos_per == "range":
        label = nlos.astype(np.intp)
        errors = channel.means[label] + channel.stds[label] * ndtri(for_noise)
    else:
        # Walls cut the link to where an anchor is mounted: a survey error does not move it through its wall.
        mounts = np.concatenate([scene.layout.anchors, places[len(scene.anchors) : -1]])
        blocked = nlos[:, 0] | walled_links(places[radio], mounts, scene.layout.walls)
        nlos = np.repeat(blocked[:, None], scene.k, axis=1)
        excess = -scene.nlos_mean * np.log(for_excess) * blocked
        errors = channel.means[0] + excess[:, None] + channel.stds[0] * ndtri(for_noise)

    heights = network.positions[:-1, 2] - network.positions[radio, 2]
    values = np.sqrt(((places[:-1] - places[radio]) ** 2).sum(axis=1) + heights**2)[:, None] + errors
    heard = network.heard[radio - len(scene.anchors), :-1]
    starts = scene.k * network.heard_before[radio - len(scene.anchors)]
    covariances = network.covariances[:-1].copy()
    ranges = Ranges(believed, covariances, heights, starts, values.compress(heard, 0).ravel())
    return ranges, nlos.compress(heard, 0).ravel()


def _draw_channel(scene: Scenario, draws: Floats) -> ChannelFit:
    """The nominal channel or, by inverting five uniforms, one from the priors (5) and (6)."""
    mixture = nominal_mixture(scene)
    shares, means, stds = mixture[0], mixture[1], mixture[2]  # unpacking an array is slower
    if scene.channel_draw == "prior":
        clear, blocked = scene.label_counts
        ratio = betaincinv(blocked, clear, draws[0]) if blocked else 0.0
        shares[:] = 1 - ratio, ratio
        shapes = np.array([scene.los_strength, scene.nlos_strength]) / 2
        stds /= np.sqrt(gammaincinv(shapes, draws[1:3]) / shapes)
        if scene.nlos_per == "range":
            means += stds / scene.mean_strength**0.5 * ndtri(draws[3:])
        else:
            stds[1] = np.hypot(stds[0], scene.nlos_mean)
    return ChannelFit(shares, means, stds)
