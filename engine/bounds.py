"""The Bayesian Cramér–Rao bound (VBL paper, section IV), for the target alone or with cooperating nodes.

As in `Network`, a link joins one of R radios to one of M + R ends.
"""

import math

import numpy as np

from engine.arrays import Bools, Floats, kernel
from engine.error_mixture import nominal_mixture
from engine.network import Network
from engine.posterior.link_density import link_information
from engine.scenario import Scenario, require_scenario
from engine.spiral import normal_spirals
from engine.walls import crosses

_LOG_STEP = 0.6
_RATES = np.exp(np.arange(-30, 16, _LOG_STEP))
_PRIOR_POINTS = normal_spirals(256, np.zeros(1))[0]
_IDENTITY = np.eye(2)
_ROUNDING = 1e-12  # added to diagonals, so that eliminating the anchors cannot round the information below zero


def bcrb(scene: Scenario) -> float:
    """The square root of (64), in metres: the least RMSE that an estimator can have."""
    require_scenario(scene)
    return math.sqrt(np.trace(bound_covariance(scene)))


def bound_covariance(scene: Scenario) -> Floats:
    """(2, 2): the target's block of the inverse of the information matrix (58)."""
    network, count = scene.network, len(scene.anchors)
    variances = network.variances.copy()
    directions, outers = _direction_moments(network.positions, network.variances, network.heard)
    if scene.nlos_per == "range":
        shares, _, stds = nominal_mixture(scene)
        precisions = scene.k * shares / stds**2  # K ᾱ v̄ W̄
        links = precisions.sum() * outers  # (75), (80), (84)
        with_means = directions[..., None] * precisions  # (81), (86)
        link_count = network.heard.sum() - network.heard[:, count:].sum() / 2
        of_means = link_count * precisions + scene.mean_strength / stds**2  # (88)
    else:
        # An anchor's error is part of its link's error, unless several radios share it.
        alone = network.heard.sum(axis=0) == 1
        alone[count:] = False
        links = _whole_link_information(scene, network, outers, variances * alone)
        variances[alone] = 0
        with_means, of_means = np.zeros_like(links), np.ones(2)  # the means are known
    information = _information(links, with_means, of_means, variances)
    covariance = np.linalg.inv(information)[-4:-2, -4:-2]
    return (covariance + covariance.T) / 2


def _information(links: Floats, with_means: Floats, of_means: Floats, variances: Floats) -> Floats:
    """Of the radios' positions and then the two mean errors. Anchors are eliminated one by one, as in (64)."""
    radios, size = np.arange(len(links)), 2 * len(links)
    count = len(variances) - len(radios)
    between = -links[:, count:]
    between[radios, radios] = links.sum(axis=1) + _IDENTITY / variances[count:, None, None]  # (59)
    information = np.empty((size + 2, size + 2))
    information[:size, :size] = between.transpose(0, 2, 1, 3).reshape(size, size)
    information[:size, size:] = with_means.sum(axis=1).reshape(size, 2)
    information[size:, :size] = information[:size, size:].T
    information[size:, size:] = np.diag(of_means)
    information.flat[:: size + 3] *= 1 + _ROUNDING

    to_anchors, u = links[:, :count], variances[:count, None, None]
    with_radios = to_anchors.transpose(1, 2, 0, 3).reshape(count, 2, size)
    coupling = np.concatenate([with_radios, with_means[:, :count].sum(axis=0)], axis=2)  # (M, 2, size + 2)
    own = u * to_anchors.sum(axis=0) * (1 + _ROUNDING * _IDENTITY) + _IDENTITY  # u × ((84) + (85)), which allows u = 0
    return information - coupling.reshape(-1, size + 2).T @ np.linalg.solve(own, u * coupling).reshape(-1, size + 2)


@kernel
def _direction_moments(positions: Floats, variances: Floats, heard: Bools) -> tuple[Floats, Floats]:
    """E[D], (R, M + R, 2), and E[DDᵀ], (R, M + R, 2, 2), where D is the gradient of a link's length d.

    The paper divides by the nominal length, which fails for an anchor near the target. Here 1/d² = ∫ exp(−t d²) dt and
    1/d = ∫ exp(−t d²)/√(πt) dt turn both into Gaussian expectations, leaving one smooth integral over ln t.
    """
    radios, ends = heard.shape
    directions, outers = np.zeros((radios, ends, 2)), np.zeros((radios, ends, 2, 2))
    for radio in range(radios):
        own = ends - radios + radio
        for end in range(ends):
            if not heard[radio, end]:
                continue
            dx, dy = positions[own, 0] - positions[end, 0], positions[own, 1] - positions[end, 1]
            dz, variance = positions[own, 2] - positions[end, 2], variances[own] + variances[end]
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


def _whole_link_information(scene: Scenario, network: Network, outers: Floats, end_variances: Floats) -> Floats:
    """(R, M + R, 2, 2): E[I·DDᵀ], where I is the Fisher information of a link's one error."""
    radial = end_variances * np.trace(outers, axis1=2, axis2=3)  # an anchor overhead moves across its link
    stds = np.sqrt(scene.los_std**2 / scene.k + radial)[network.heard].tolist()
    shares, parts = [scene.nlos_ratio], outers[None]
    if scene.walls:
        shares.append(1.0)
        parts = _outers_by_wall(network.positions, network.variances, network.heard, scene.layout.walls)
    informations = np.zeros(parts.shape[:3])
    informations[:, network.heard] = [
        [link_information(std, float(share), float(scene.nlos_mean)) for std in stds] for share in shares
    ]
    return (informations[..., None, None] * parts).sum(axis=0)


@kernel
def _outers_by_wall(positions: Floats, variances: Floats, heard: Bools, walls: Floats) -> Floats:
    """(2, R, M + R, 2, 2): the parts of E[DDᵀ] from the places where a link is open, and where it crosses a wall."""
    radios, ends = heard.shape
    outers, first_radio, points = np.zeros((2, radios, ends, 2, 2)), ends - radios, _PRIOR_POINTS
    for radio in range(radios):
        own = first_radio + radio
        for end in range(own):
            # An anchor stays where it is mounted. A node takes the same points in another order.
            spread, end_spread = math.sqrt(variances[own]), math.sqrt(variances[end]) if end >= first_radio else 0.0
            for n in range(len(points) if heard[radio, end] else 0):
                m = n * 97 % len(points)
                x, y = positions[own, 0] + spread * points[n, 0], positions[own, 1] + spread * points[n, 1]
                far_x, far_y = (
                    positions[end, 0] + end_spread * points[m, 0],
                    positions[end, 1] + end_spread * points[m, 1],
                )
                walled = 0
                for wall in walls:
                    if crosses(x, y, far_x, far_y, wall):
                        walled = 1
                        break
                offset, dz = (x - far_x, y - far_y), positions[own, 2] - positions[end, 2]
                scale = len(points) * max(offset[0] * offset[0] + offset[1] * offset[1] + dz * dz, 1e-300)
                for row in range(2):
                    for column in range(2):
                        outers[walled, radio, end, row, column] += offset[row] * offset[column] / scale
                        if end >= first_radio:
                            outers[walled, end - first_radio, own, row, column] += offset[row] * offset[column] / scale
    return outers
