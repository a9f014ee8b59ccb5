"""Algorithm 1 of the VBL paper, with its sums over ranges and components collapsed. Numbers are its equations'.

M anchors, N ranges, P particles. Coordinates are centred on the target's prior. Anchors' particles lie end to end:
anchor i's are columns i·P to (i + 1)·P of every array that is M·P long.
"""

import math

import numpy as np

from engine.arrays import Floats, Ints, inner_kernel, kernel
from engine.estimators.vbl_distances import distance_table, weigh_distances
from engine.fast_math import decay

# The rows of a (5, 2) array that holds q(μ, Λ) and q(α), or their priors: m, β, 1/W, v and λ, clear first.
MEAN, MEAN_COUNT, SCATTER, SPREAD_COUNT, LABEL_COUNT = range(5)
# The rows of a (4, M) array: the mean and the variance of each distance d, and the A and B with which a link adds
# B·E[d] − ½A·E[d²] to the expected log-likelihood.
_DISTANCE, _VARIANCE, _A, _B = range(4)


@kernel
def iterate(
    target: Floats,
    anchors: Floats,
    origin: Floats,
    starts: Ints,
    values: Floats,
    prior: Floats,
    limit: int,
    tolerance: float,
    keep: bool,
) -> tuple[Floats, Floats, Floats, Floats, Floats, Floats]:
    """Improve q until the ELBO gains less than `tolerance`, at most `limit` times.

    `target` is (2, P) and `anchors` (3, M·P), the third row being heights, both about `origin`. Returns each ELBO, the
    path, and then the target's weights, the anchors' weights, the ranges' NLOS probabilities and the channel. Those
    four have a row for the start and for each iteration if `keep`, or else one row for the end.
    """
    count, columns, rows = target.shape[1], anchors.shape[1], limit + 1 if keep else 1
    elbo, path = np.empty(limit), np.empty((limit + 1, 2))
    weights, anchor_weights = np.empty((rows, count)), np.empty((rows, columns))
    nlos, channels = np.empty((rows, len(values))), np.empty((rows, 5, 2))
    links, moments, scratch = np.zeros((4, len(starts) - 1)), np.zeros((2, columns)), np.zeros((3, columns))
    table = distance_table(target, anchors)

    # With A = B = 0 the weight updates give the start: uniform weights.
    _update_anchors(links, moments, scratch, anchor_weights[0])
    _update_target(table, target, anchors, links, anchor_weights[0], scratch, weights[0], moments, path[0])
    _update_distances(moments, anchor_weights[0], links)
    for n in range(len(values)):
        nlos[0, n] = prior[LABEL_COUNT, 1] / (prior[LABEL_COUNT, 0] + prior[LABEL_COUNT, 1])
    for row in range(5):
        channels[0, row, 0], channels[0, row, 1] = prior[row, 0], prior[row, 1]
    constant = -_log_normaliser(prior) - 0.5 * len(values) * math.log(2 * math.pi)

    done, now = 0, 0
    while done < limit:
        done, before = done + 1, now
        now = done if keep else 0
        bound = constant + _update_labels(starts, values, links, channels[before], nlos[now])
        bound += _update_channel(starts, values, nlos[now], prior, links, channels[now])
        bound -= _update_anchors(links, moments, scratch, anchor_weights[now])
        bound -= _update_target(
            table, target, anchors, links, anchor_weights[now], scratch, weights[now], moments, path[done]
        )
        elbo[done - 1] = bound + _update_distances(moments, anchor_weights[now], links)
        if done > 1 and elbo[done - 1] - elbo[done - 2] < tolerance:
            break
    for row in range(limit, -1, -1):
        path[row, 0], path[row, 1] = origin[0] + path[min(row, done), 0], origin[1] + path[min(row, done), 1]
    return elbo[:done], path, weights, anchor_weights, nlos, channels


@inner_kernel
def _update_labels(starts: Ints, values: Floats, links: Floats, channel: Floats, nlos: Floats) -> float:
    """Step 6: Γ of (30), from (54) with the E[ln α] of (26) restored. Returns the entropy of q(y)."""
    if channel[LABEL_COUNT, 1] == 0:
        for n in range(len(values)):
            nlos[n] = 0.0
        return 0.0
    level = 0.0  # the part of ln Υ₂ − ln Υ₁ that all ranges share
    for part in range(2):
        log_precision = _digamma(channel[SPREAD_COUNT, part] / 2) - math.log(channel[SCATTER, part])
        level = 0.5 * (log_precision - 1 / channel[MEAN_COUNT, part]) + _digamma(channel[LABEL_COUNT, part]) - level
    clear, blocked = channel[SPREAD_COUNT, 0] / channel[SCATTER, 0], channel[SPREAD_COUNT, 1] / channel[SCATTER, 1]
    for i in range(len(starts) - 1):
        clear_range, blocked_range = links[_DISTANCE, i] + channel[MEAN, 0], links[_DISTANCE, i] + channel[MEAN, 1]
        offset = level + 0.5 * (clear - blocked) * links[_VARIANCE, i]
        for n in range(np.uint64(starts[i]), np.uint64(starts[i + 1])):
            if_clear, if_blocked = values[n] - clear_range, values[n] - blocked_range
            nlos[n] = offset + 0.5 * (clear * if_clear * if_clear - blocked * if_blocked * if_blocked)
    entropy = 0.0
    for first in range(0, len(values), 512):  # one logarithm for as many factors of at most 2 as cannot overflow
        product = 1.0
        for n in range(np.uint64(first), np.uint64(min(first + 512, len(values)))):
            log_odds = nlos[n]
            odds = decay(abs(log_odds))
            unlikelier = odds / (1 + odds)
            nlos[n] = unlikelier if log_odds < 0 else 1 - unlikelier
            entropy += abs(log_odds) * unlikelier
            product *= 1 + odds
        entropy += math.log(product)
    return entropy


@inner_kernel
def _update_channel(starts: Ints, values: Floats, nlos: Floats, prior: Floats, links: Floats, channel: Floats) -> float:
    """Steps 7 and 8: (33)–(35), (67) and (39); then each link's A and B. Returns the log-normaliser of the new q."""
    for part in range(2):
        count = first = second = 0.0  # γ of (31), and the moments of (68)–(70) about the prior's mean
        for i in range(len(starts) - 1):
            centre, variance = links[_DISTANCE, i] + prior[MEAN, part], links[_VARIANCE, i]
            for n in range(np.uint64(starts[i]), np.uint64(starts[i + 1])):
                share, error = nlos[n] if part else 1 - nlos[n], values[n] - centre
                count, first, second = count + share, first + share * error, second + share * (error * error + variance)
        for row in (MEAN_COUNT, SPREAD_COUNT, LABEL_COUNT):
            channel[row, part] = prior[row, part] + count
        shift = first / channel[MEAN_COUNT, part]
        channel[MEAN, part] = prior[MEAN, part] + shift
        channel[SCATTER, part] = prior[SCATTER, part] + max(second - first * shift, 0.0)
    clear, blocked = channel[SPREAD_COUNT, 0] / channel[SCATTER, 0], channel[SPREAD_COUNT, 1] / channel[SCATTER, 1]
    for i in range(len(starts) - 1):
        a = b = 0.0
        for n in range(np.uint64(starts[i]), np.uint64(starts[i + 1])):
            as_clear, as_blocked = (1 - nlos[n]) * clear, nlos[n] * blocked
            a += as_clear + as_blocked
            b += as_clear * (values[n] - channel[MEAN, 0]) + as_blocked * (values[n] - channel[MEAN, 1])
        links[_A, i], links[_B, i] = a, b
    return _log_normaliser(channel)


@inner_kernel
def _update_anchors(links: Floats, moments: Floats, scratch: Floats, weights: Floats) -> float:
    """Step 9: (51) and (53), given E[d] and E[d²] from each anchor particle to the target. Returns Σ ω ln(P ω)."""
    count = np.uint64(len(weights) // links.shape[1])
    for i in range(np.uint64(links.shape[1])):
        a, b, top = links[_A, i], links[_B, i], -math.inf
        for j in range(i * count, i * count + count):
            scratch[0, j] = b * moments[0, j] - 0.5 * a * moments[1, j]
            top = max(top, scratch[0, j])
        for j in range(i * count, i * count + count):
            scratch[0, j] -= top
    divergence = 0.0
    for j in range(len(weights)):
        weights[j] = decay(-scratch[0, j])
    for i in range(np.uint64(links.shape[1])):
        total = 0.0
        for j in range(i * count, i * count + count):
            total += weights[j]
        for j in range(i * count, i * count + count):
            weights[j] /= total
        divergence += math.log(count / total)
    for j in range(len(weights)):
        divergence += weights[j] * scratch[0, j]
    return divergence


@inner_kernel
def _update_target(
    table: tuple[Floats, Floats, Ints],
    target: Floats,
    anchors: Floats,
    links: Floats,
    anchor_weights: Floats,
    scratch: Floats,
    weights: Floats,
    moments: Floats,
    position: Floats,
) -> float:
    """Step 10: (50) and (52), the position (55), and the moments that step 9 needs next. Returns Σ ω ln(P ω)."""
    count, columns = target.shape[1], anchors.shape[1]
    a = pull_x = pull_y = 0.0  # Σ A·E[d²] is a·|x|² − 2 pull·x and a constant
    for i in range(links.shape[1]):
        link_a, link_b = links[_A, i], links[_B, i]
        a += link_a
        for j in range(np.uint64(i * count), np.uint64(i * count + count)):
            scratch[0, j] = link_b * anchor_weights[j]
            pull_x += link_a * anchor_weights[j] * anchors[0, j]
            pull_y += link_a * anchor_weights[j] * anchors[1, j]
    for t in range(count):
        x, y = target[0, t], target[1, t]
        scratch[1, t] = pull_x * x + pull_y * y - 0.5 * a * (x * x + y * y)
    top = weigh_distances(table[0], table[1], table[2], scratch, weights, moments)

    total = mean_log = x = y = spread = 0.0
    for t in range(count):
        total, mean_log = total + weights[t], mean_log + weights[t] * (scratch[1, t] - top)
    for t in range(count):
        weights[t] /= total
        x, y = x + weights[t] * target[0, t], y + weights[t] * target[1, t]
        spread += weights[t] * (target[0, t] * target[0, t] + target[1, t] * target[1, t])
    position[0], position[1], spread = x, y, spread - x * x - y * y

    for j in range(columns):
        dx, dy, dz = anchors[0, j] - x, anchors[1, j] - y, anchors[2, j]
        moments[0, j], moments[1, j] = moments[0, j] / total, dx * dx + dy * dy + dz * dz + spread
    return mean_log / total + math.log(count / total)


@kernel
def _update_distances(moments: Floats, anchor_weights: Floats, links: Floats) -> float:
    """Each distance's mean and variance (71) under the new weights. Returns the expected log-likelihood's gain."""
    count, gain = len(anchor_weights) // links.shape[1], 0.0
    for i in range(links.shape[1]):
        mean = square = 0.0
        for j in range(np.uint64(i * count), np.uint64(i * count + count)):
            mean, square = mean + anchor_weights[j] * moments[0, j], square + anchor_weights[j] * moments[1, j]
        variance, old = max(square - mean * mean, 0.0), links[_DISTANCE, i]
        gain += (mean - old) * (links[_B, i] - 0.5 * links[_A, i] * (mean + old))
        gain -= 0.5 * links[_A, i] * (variance - links[_VARIANCE, i])
        links[_DISTANCE, i], links[_VARIANCE, i] = mean, variance
    return gain


@kernel
def _log_normaliser(channel: Floats) -> float:
    """Of the two Gauss–Wishart densities and the Dirichlet one, less what is the same for every q."""
    total, clear, blocked = 0.0, channel[LABEL_COUNT, 0], channel[LABEL_COUNT, 1]
    for part in range(2):
        shape = channel[SPREAD_COUNT, part] / 2
        total += math.lgamma(shape) - shape * math.log(channel[SCATTER, part] / 2)
    total -= 0.5 * math.log(channel[MEAN_COUNT, 0] * channel[MEAN_COUNT, 1])
    return total + math.lgamma(clear) + math.lgamma(blocked) - math.lgamma(clear + blocked) if blocked else total


@kernel
def _digamma(x: float) -> float:
    """By recurrence up to 12, then the asymptotic series."""
    total = 0.0
    while x < 12:
        total, x = total - 1 / x, x + 1
    f = 1 / (x * x)
    return total + math.log(x) - 0.5 / x - f * (1 / 12 - f * (1 / 120 - f * (1 / 252 - f * (1 / 240 - f / 132))))
