"""The posterior of one fix when a blocked link stays blocked."""

import math
from functools import partial

import numpy as np

from engine.arrays import Floats, Ints, kernel
from engine.assumptions import Assumptions, Channel, Prior
from engine.estimate import Estimate
from engine.posterior.cells import AREA, LOG_DENSITY, NO_PRIOR, WEIGHT, integrate, log_posterior, pole_of
from engine.posterior.circles import CIRCLE_COLUMNS, KNOTS, RADIUS, look_up_all, place_circle
from engine.posterior.link_density import clear_and_blocked, wild_density
from engine.posterior.modes import summarise
from engine.posterior.region import DensityRegion
from engine.ranges import Ranges

_RESOLUTION = 70
_WILD_SHARE = 1e-6  # so that a range that nothing explains is ignored
# Walls block links that the assumed share, even 0, does not count.
_LEAST_SHARE, _WALLED_SHARE, _WALLED_ODDS = 0.003, 0.35, 0.02


def link_posterior(ranges: Ranges, assumptions: Assumptions) -> Estimate:
    """The posterior mean, its highest-density regions, and each link's probability of being blocked."""
    channel, heard = assumptions.channel, ranges.counts.nonzero()[0]
    if not len(heard) or (assumptions.prior is None and not np.ptp(ranges.anchors[heard], axis=0).any()):
        return Estimate.failure("Too few anchors in different places have ranges.", "too-few-anchors")
    origin = ranges.anchors[heard[0]]
    prior = _pack(assumptions.prior, origin)
    anchors = np.column_stack([ranges.anchors - origin, ranges.heights, ranges.covariances.reshape(-1, 4)])
    means, noise = _means_and_noise(ranges.starts, ranges.values, channel.los_std, channel.los_strength)
    means -= channel.los_mean

    share, guess = max(channel.nlos_ratio, _LEAST_SHARE), np.full(2, np.nan)
    for is_retry in (False, True):
        circles, tables, blocked, is_rough = _tabulate(
            anchors, ranges.starts, heard, means, noise, share, channel.nlos_mean, guess
        )
        cells = integrate(circles, tables, prior, _RESOLUTION)
        if not cells.size:
            return Estimate.failure("The ranges are too large to work with.")
        heard_nlos = look_up_all(circles, blocked, cells) @ cells[WEIGHT]
        revised = _allow_for_walls(share, heard_nlos)
        if is_retry or not (is_rough or revised > 2 * share):
            break
        share, guess = revised, cells[:2] @ cells[WEIGHT]

    position, covariance, second, _ = summarise(cells)
    points = cells[:2].T + origin
    log_density = partial(_log_density, circles, tables, prior, origin)
    pole = ranges.anchors[heard[pole_of(circles)]]
    return Estimate(
        position=position + origin,
        status="ok" if second is None else "ambiguous",
        covariance=covariance,
        region=DensityRegion(log_density, points, cells[LOG_DENSITY], cells[WEIGHT], cells[AREA], pole),
        second_position=None if second is None else second + origin,
        samples=points,
        weights=cells[WEIGHT],
        link_nlos=_for_every_anchor(heard_nlos, heard, len(anchors), channel),
    )


def _pack(prior: Prior | None, origin: Floats) -> Floats:
    if prior is None:
        return NO_PRIOR
    (xx, xy), (_, yy) = prior.covariance.tolist()
    determinant = xx * yy - xy * xy
    return np.array([*(prior.mean - origin).tolist(), yy / determinant, -xy / determinant, xx / determinant])


def _log_density(circles: Floats, tables: Floats, prior: Floats, origin: Floats, points: Floats) -> Floats:
    return log_posterior(circles, tables, prior, np.ascontiguousarray((points - origin).T))


def _allow_for_walls(share: float, link_nlos: Floats) -> float:
    """The blocked share, given these links and a small chance that the target is among walls."""
    if share >= _WALLED_SHARE:
        return share
    blocked = sum(link_nlos.tolist())
    evidence = blocked * math.log(_WALLED_SHARE / share)
    evidence += (len(link_nlos) - blocked) * math.log((1 - _WALLED_SHARE) / (1 - share))
    odds = _WALLED_ODDS * math.exp(min(evidence, 50))
    return (share + odds * _WALLED_SHARE) / (1 + odds)


def _for_every_anchor(heard_nlos: Floats, heard: Ints, count: int, channel: Channel) -> Floats:
    link_nlos = np.full(count, float(channel.nlos_ratio))
    link_nlos[heard] = np.maximum(np.minimum(heard_nlos, 1), 0)
    return link_nlos


@kernel
def _means_and_noise(starts: Ints, values: Floats, std: float, strength: float) -> tuple[Floats, float]:
    """Each link's mean, and the posterior mean of one range's variance, which the repeats' scatter informs."""
    means, squares, freedom = np.empty(len(starts) - 1), strength * std * std, strength
    for a in range(len(means)):
        count, mean = starts[a + 1] - starts[a], 0.0
        for n in range(starts[a], starts[a + 1]):
            mean += values[n] / count
        for n in range(starts[a], starts[a + 1]):
            squares += (values[n] - mean) ** 2
        means[a] = mean
        freedom += max(count - 1, 0)
    return means, squares / (freedom - 2)


@kernel
def _tabulate(
    anchors: Floats, starts: Ints, heard: Ints, means: Floats, noise: float, share: float, excess: float, guess: Floats
) -> tuple[Floats, Floats, Floats, bool]:
    """Circles, their tables, and tables of the probability of being blocked. `anchors` has x, y, height, covariance.

    An anchor's error counts along its line of sight to `guess`. The flag says that one is needed, and was NaN.
    """
    circles, is_rough = np.empty((len(heard), CIRCLE_COLUMNS)), False
    tables, blocked = np.empty((len(heard), len(KNOTS))), np.empty((len(heard), len(KNOTS)))
    for i in range(len(heard)):
        a = heard[i]
        xx, xy, yy, lift = anchors[a, 3], anchors[a, 4], anchors[a, 6], anchors[a, 2] ** 2
        dx, dy, u = guess[0] - anchors[a, 0], guess[1] - anchors[a, 1], 0.5 * (xx + yy)
        if dx * dx + dy * dy > u:
            u = (xx * dx * dx + 2 * xy * dx * dy + yy * dy * dy) / (dx * dx + dy * dy)
        else:
            is_rough |= xx != yy or xy != 0
        variance = noise / (starts[a + 1] - starts[a])
        width = math.sqrt(variance + u)
        first = place_circle(circles, i, anchors[a, 0], anchors[a, 1], anchors[a, 2], means[a], width)
        for knot in range(len(KNOTS)):
            if knot < first:
                tables[i, knot], blocked[i, knot] = -1e300, 0.0
                continue
            # The true distance is Rician, which matters close to the anchor. These are its first two moments.
            distance = circles[i, RADIUS] + width * KNOTS[knot]
            flat = max(distance * abs(distance) - lift, 0.0)
            spread = u * (flat + u) / (flat + lift + 2 * u + 1e-300)
            error = means[a] - distance + math.sqrt(flat + lift) - math.sqrt(flat + lift + 2 * u - spread)
            clear, late = clear_and_blocked(error, math.sqrt(variance + spread), excess)
            wild = _WILD_SHARE * wild_density(error, width + excess)
            density = (1 - share) * clear + share * late + wild
            tables[i, knot] = math.log(density)
            blocked[i, knot] = (share * late + (wild if error > 0 else 0.0)) / density
    return circles, tables, blocked, is_rough
