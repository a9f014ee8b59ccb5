"""Two oracles that share no code with the estimators. Each gives weighted positions and each link's NLOS chance."""

import numpy as np
from scipy.stats import exponnorm, norm

KNOWN_CHANNEL = dict.fromkeys(["mean_strength", "los_strength", "nlos_strength", "ratio_strength"], 1e9)


def _weigh(ranges, channel, distances, ratio, means, stds):
    """The log-likelihood of each row of distances (P, M), and (P, M) its links' chances of being blocked."""
    total, chances = 0.0, []
    for i, values in enumerate(np.split(ranges.values, ranges.starts[1:-1])):
        errors = values[:, None] - distances[:, i]
        if channel.nlos_per == "range":
            clear, blocked = (norm.logpdf(errors, mean, std) for mean, std in zip(means, stds, strict=True))
        else:
            mean, std = errors.mean(axis=0, keepdims=True), stds[0] / len(values) ** 0.5
            total += norm.logpdf(errors - mean, 0, stds[0]).sum(axis=0) + np.log(std)
            clear = norm.logpdf(mean, channel.los_mean, std)
            blocked = exponnorm.logpdf(mean, channel.nlos_mean / std, channel.los_mean, std)
        either = np.logaddexp(clear + np.log1p(-ratio), blocked + np.log(ratio))
        total += either.sum(axis=0)
        chances.append(np.exp(blocked + np.log(ratio) - either).mean(axis=0))
    return total, np.column_stack(chances)


def _normalise(points, log_weights, chances):
    weights = np.exp(log_weights - log_weights.max())
    weights /= weights.sum()
    return points, weights, weights @ chances


def on_a_grid(ranges, scene, lines=400):
    """For a known channel and exact anchors."""
    steps = np.linspace(-4, 4, lines)
    offsets = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)
    points = scene.assumptions.prior.mean + scene.target.variance**0.5 * offsets
    distances = np.hypot(np.linalg.norm(points[:, None] - ranges.anchors, axis=2), ranges.heights)
    means, stds = (scene.los_mean, scene.nlos_mean), (scene.los_std, scene.nlos_std)
    likelihood, chances = _weigh(ranges, scene, distances, scene.nlos_ratio, means, stds)
    return _normalise(points, likelihood - 0.5 * (offsets**2).sum(axis=1), chances)


def from_the_priors(ranges, scene, count=400_000):
    """The whole model, by weighting draws from its priors: for few ranges only."""
    rng, prior = np.random.default_rng(0), scene.assumptions.prior
    points = rng.multivariate_normal(prior.mean, prior.covariance, count)
    anchors = [rng.multivariate_normal(*each, count) for each in zip(ranges.anchors, ranges.covariances, strict=True)]
    distances = np.hypot(np.linalg.norm(np.array(anchors) - points, axis=2).T, ranges.heights)
    stds = [
        std * np.sqrt(strength / rng.chisquare(strength, count))
        for std, strength in ((scene.los_std, scene.los_strength), (scene.nlos_std, scene.nlos_strength))
    ]
    means = rng.normal([[scene.los_mean], [scene.nlos_mean]], np.array(stds) / scene.mean_strength**0.5)
    ratio = rng.beta(*scene.label_counts[::-1], count)
    return _normalise(points, *_weigh(ranges, scene, distances, ratio, means, stds))


def assert_agrees(estimate, oracle, tolerance):
    """The mean, in RMS errors; the spread, as a share; each link's chance; and the mass in the regions."""
    points, weights, link_nlos = oracle
    mean = weights @ points
    spread = np.sqrt(weights @ (points - mean) ** 2)
    ours = estimate.position if estimate.samples is None else estimate.weights @ estimate.samples
    our_spread = np.sqrt(np.diag(estimate.covariance) - (estimate.position - ours) ** 2)
    assert np.linalg.norm(ours - mean) < tolerance * np.linalg.norm(spread)
    np.testing.assert_allclose(our_spread, spread, rtol=tolerance)
    np.testing.assert_allclose(estimate.link_nlos, link_nlos, atol=tolerance)
    draws = np.random.default_rng(0).choice(points, 1500, p=weights)
    levels = np.array([estimate.region.level_at(draw) for draw in draws])
    np.testing.assert_allclose([np.mean(levels < 0.5), np.mean(levels < 0.9)], [0.5, 0.9], atol=0.03 + tolerance / 4)
