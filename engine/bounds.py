"""The Bayesian Cramér–Rao bound (VBL paper, section IV), for the target alone or with cooperating nodes.

The R radios are the target and then the nodes. A link joins a radio to one of R + M ends: a radio or an anchor.
"""

import math

import numpy as np

from engine.arrays import Bools, Floats, kernel
from engine.error_mixture import nominal_mixture
from engine.network import Network, network_of
from engine.posterior.link_density import link_information
from engine.scenario import Scenario
from engine.spiral import normal_spirals
from engine.walls import crosses

_LOG_STEP = 0.6
_RATES = np.exp(np.arange(-30, 16, _LOG_STEP))
_PRIOR_POINTS = normal_spirals(256, np.zeros(1))[0]


def bcrb(scene: Scenario) -> float:
    """The square root of (64), in metres: the least RMSE that an estimator can have."""
    return math.sqrt(np.trace(bound_covariance(scene)))


def bound_covariance(scene: Scenario) -> Floats:
    """(2, 2): the target's block of the inverse of the information matrix (58)."""
    network = network_of(scene)
    radios = len(network.heard)
    anchor_variances = network.variances[radios:]
    if scene.nlos_per == "range":
        shares, _, stds = nominal_mixture(scene)
        precisions = scene.k * shares / stds**2  # K ᾱ v̄ W̄
        directions, outers = _direction_moments(network.positions, network.variances, network.heard)
        links = precisions.sum() * outers  # (75), (80), (84)
        with_means = directions[..., None] * precisions  # (81), (86)
        link_count = network.heard.sum() - network.heard[:, :radios].sum() / 2
        of_means = link_count * precisions + scene.mean_strength / stds**2  # (88)
    else:
        # An anchor's error is part of its link's error, unless several radios share it.
        shared = network.heard[:, radios:].sum(axis=0) > 1
        links = _whole_link_information(scene, network, np.r_[np.zeros(radios), anchor_variances * ~shared])
        anchor_variances = anchor_variances * shared
        with_means, of_means = np.zeros_like(links), np.ones(2)  # the means are known
    information = _information(links, with_means, of_means, network.variances[:radios], anchor_variances)
    covariance = np.linalg.inv(information)[:2, :2]
    return (covariance + covariance.T) / 2


def _information(
    links: Floats, with_means: Floats, of_means: Floats, radio_variances: Floats, anchor_variances: Floats
) -> Floats:
    """Of the radios' positions and the two mean errors. Anchors are eliminated one by one, as in (64)."""
    radios, size = len(links), 2 * len(links)
    between = -links[:, :radios]
    between[range(radios), range(radios)] = links.sum(axis=1) + np.eye(2) / radio_variances[:, None, None]  # (59)
    information = np.empty((size + 2, size + 2))
    information[:size, :size] = between.transpose(0, 2, 1, 3).reshape(size, size)
    information[:size, size:] = with_means.sum(axis=1).reshape(size, 2)
    information[size:, :size] = information[:size, size:].T
    information[size:, size:] = np.diag(of_means)

    to_anchors, u = links[:, radios:], anchor_variances[:, None, None]
    with_radios = to_anchors.transpose(1, 2, 0, 3).reshape(-1, 2, size)
    coupling = np.concatenate([with_radios, with_means[:, radios:].sum(axis=0)], axis=2)  # (M, 2, size + 2)
    inverses = u * np.linalg.inv(u * to_anchors.sum(axis=0) + np.eye(2))  # of (84) + (85); zero where u is
    return information - coupling.reshape(-1, size + 2).T @ (inverses @ coupling).reshape(-1, size + 2)


@kernel
def _direction_moments(positions: Floats, variances: Floats, heard: Bools) -> tuple[Floats, Floats]:
    """E[D], (R, R + M, 2), and E[DDᵀ], (R, R + M, 2, 2), where D is the gradient of a link's length d.

    The paper divides by the nominal length, which fails for an anchor near the target. Here 1/d² = ∫ exp(−t d²) dt and
    1/d = ∫ exp(−t d²)/√(πt) dt turn both into Gaussian expectations, leaving one smooth integral over ln t.
    """
    directions, outers = np.zeros((*heard.shape, 2)), np.zeros((*heard.shape, 2, 2))
    for radio in range(heard.shape[0]):
        for end in range(heard.shape[1]):
            if not heard[radio, end]:
                continue
            dx, dy = positions[radio, 0] - positions[end, 0], positions[radio, 1] - positions[end, 1]
            dz, variance = positions[radio, 2] - positions[end, 2], variances[radio] + variances[end]
            mean = along = around = 0.0
            for rate in _RATES:
                t = rate / (dx * dx + dy * dy + dz * dz + 2 * variance)
                shrink = 1 / (1 + 2 * t * variance)
                weight = _LOG_STEP * t * shrink * shrink * math.exp(-t * (dz * dz + (dx * dx + dy * dy) * shrink))
                mean += weight / math.sqrt(math.pi * t)
                along, around = along + weight * shrink, around + weight * variance
            directions[radio, end, 0], directions[radio, end, 1] = mean * dx, mean * dy
            outers[radio, end, 0, 0], outers[radio, end, 1, 1] = along * dx * dx + around, along * dy * dy + around
            outers[radio, end, 0, 1] = outers[radio, end, 1, 0] = along * dx * dy
    return directions, outers


def _whole_link_information(scene: Scenario, network: Network, own_variances: Floats) -> Floats:
    """(R, R + M, 2, 2): E[I·DDᵀ], where I is the Fisher information of a link's one error."""
    _, outers = _direction_moments(network.positions, network.variances, network.heard)
    radial = own_variances * np.trace(outers, axis1=2, axis2=3)  # an anchor overhead moves across the link
    stds = np.sqrt(scene.los_std**2 / scene.k + radial)[network.heard]
    in_the_open, behind_walls = np.zeros((2, *network.heard.shape, 1, 1))
    ratio, excess = float(scene.nlos_ratio), float(scene.nlos_mean)
    in_the_open[network.heard, 0, 0] = [link_information(std, ratio, excess) for std in stds.tolist()]
    if not scene.walls:
        return in_the_open * outers
    behind_walls[network.heard, 0, 0] = [link_information(std, 1.0, excess) for std in stds.tolist()]
    sampled = _outers_by_wall(network.positions, network.variances, len(outers), scene.layout.walls, _PRIOR_POINTS)
    return in_the_open * sampled[0] + behind_walls * sampled[1]


@kernel
def _outers_by_wall(positions: Floats, variances: Floats, radios: int, walls: Floats, points: Floats) -> Floats:
    """(2, R, R + M, 2, 2): the parts of E[DDᵀ] from the places where a link is open, and where it crosses a wall."""
    outers = np.zeros((2, radios, len(positions), 2, 2))
    for radio in range(radios):
        for end in range(radio + 1, len(positions)):
            for n in range(len(points)):
                # The far end takes the points in another order. An anchor stays on its side of the wall it is on.
                m = n * 97 % len(points)
                spread, end_spread = math.sqrt(variances[radio]), math.sqrt(variances[end]) if end < radios else 0.0
                x, y = positions[radio, 0] + spread * points[n, 0], positions[radio, 1] + spread * points[n, 1]
                end_x, end_y = (
                    positions[end, 0] + end_spread * points[m, 0],
                    positions[end, 1] + end_spread * points[m, 1],
                )
                walled = 0
                for wall in walls:
                    if crosses(x, y, end_x, end_y, wall):
                        walled = 1
                        break
                offset, dz = (x - end_x, y - end_y), positions[radio, 2] - positions[end, 2]
                scale = len(points) * max(offset[0] * offset[0] + offset[1] * offset[1] + dz * dz, 1e-300)
                for row in range(2):
                    for column in range(2):
                        outers[walled, radio, end, row, column] += offset[row] * offset[column] / scale
                        if end < radios:
                            outers[walled, end, radio, row, column] = outers[walled, radio, end, row, column]
    return outers
