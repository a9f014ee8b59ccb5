"""From a chain's samples to one place or two, and regions that hold what they say."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.arrays import Bools, Floats, Ints
from engine.estimate import Estimate
from engine.posterior.mcmc_mixture import FREEDOM, component_densities, fit_mixture
from engine.posterior.modes import AMBIGUOUS_SHARE, VALLEY
from engine.posterior.range_model import XX, YY, Problem
from engine.posterior.region import DensityRegion
from engine.regions import Region
from engine.spiral import GOLDEN_ANGLE

NO_FIT = "The ranges fit no position under this channel."
BLOCK = 25  # neighbours in a chain are alike, so it is divided in runs
COMPONENTS = (1, 2, 4, 8)
_STEPS = np.linspace(0, 1, 13)  # from one component's centre to another's
_BEYOND = np.array([0.5, 1, 2, 4, 40])  # nats below the least dense sample, where the mass falls off as a Gaussian's


def _spiral(count: int) -> tuple[Floats, Floats]:
    """Points (2, count) that reach far into a standard t's tail, and the mass that each stands for."""
    tails = np.linspace(1, 0, 2 * count + 1) ** 3
    radii, angles = np.sqrt(FREEDOM * (tails[1::2] ** (-2 / FREEDOM) - 1)), GOLDEN_ANGLE * np.arange(count)
    return radii * np.array([np.cos(angles), np.sin(angles)]), -np.diff(tails[::2])


_NODES, _NODE_MASSES = _spiral(200)


def _log_density(mixture: Floats, points: Floats) -> Floats:
    return np.log(component_densities(mixture, np.ascontiguousarray(points.T)).sum(axis=0) + 1e-300)


@dataclass(frozen=True, eq=False)
class SampledRegion(Region):
    """Contours of a density fitted to some samples, each at the level of the share of the other samples inside it.

    The levels are thus right however well the density fits; a poor fit only makes the regions larger.
    """

    mixture: Floats
    held_out: Floats  # (H,) the log-density at the other samples
    weights: Floats  # (H,) theirs
    anchors: Floats  # (M, 2)

    def level_at(self, point: Floats) -> float:
        return float(self._levels(_log_density(self.mixture, np.array([point], dtype=float)))[0])

    def outline(self, level: float) -> list[Floats]:
        return self._traced.outline(level)

    def area(self, level: float) -> float:
        return self._traced.area(level)

    def _levels(self, log_densities: Floats) -> Floats:
        order = np.argsort(-self.held_out)
        weights = self.weights[order] / self.weights.sum()
        gap = self._draw_share  # n independent draws cut the line into n + 1 equally likely parts
        levels = (weights.cumsum() + (gap - weights) / 2) / (1 + gap)
        depths = -self.held_out[order]
        depths = np.concatenate([[depths[0] - gap], depths, depths[-1] + _BEYOND])
        return np.interp(-log_densities, depths, np.concatenate([[0], levels, 1 - (1 - levels[-1]) * np.exp(-_BEYOND)]))

    @cached_property
    def _draw_share(self) -> float:
        """One over the number of independent draws that the held-out samples are worth, by batch means."""
        weights = self.weights / self.weights.sum()
        deviations = self.held_out - weights @ self.held_out
        batches = np.add.reduceat(weights * deviations, np.arange(0, len(weights), BLOCK))
        return float(max(batches @ batches / (weights @ deviations**2 + 1e-300), weights @ weights))

    @cached_property
    def _traced(self) -> DensityRegion:
        roots = np.linalg.cholesky(self.mixture[:, [3, 4, 4, 5]].reshape(-1, 2, 2))
        points = (self.mixture[:, 1:3, None] + roots @ _NODES).transpose(0, 2, 1).reshape(-1, 2)
        values = _log_density(self.mixture, points)
        areas = np.outer(self.mixture[:, 0], _NODE_MASSES).ravel() / np.exp(values)
        order = np.argsort(-values)
        masses = np.diff(self._levels(values[order]), prepend=0)
        pole = self.anchors[np.hypot(*(self.anchors - points[order[0]]).T).argmin()]
        return DensityRegion(
            lambda places: _log_density(self.mixture, places), points[order], values[order], masses, areas[order], pole
        )


def _finest_width(problem: Problem) -> float:
    """The posterior's width if every link were clear and all pointed one way: none is much narrower."""
    counts = problem.starts[1:] - problem.starts[:-1]
    information = counts / (problem.variances[0] + counts * (problem.links[:, XX] + problem.links[:, YY]) / 2)
    return float(information.sum() + problem.prior_precision[0] + problem.prior_precision[2]) ** -0.5


def summarise_samples(problem: Problem, samples: Floats, weights: Floats) -> Estimate:
    """The position is the posterior mean or, if that lies between modes, the mean of the heaviest."""
    is_fitted = np.arange(len(samples)) // BLOCK % 5 % 2 == 1  # two runs in five
    if not (np.isfinite(samples).all() and all(0 < weights[part].sum() < np.inf for part in (is_fitted, ~is_fitted))):
        return Estimate.failure(NO_FIT)
    rank = len(weights) - math.isqrt(len(weights))
    weights = np.minimum(weights, 10 * np.partition(weights, rank)[rank])  # so that no few samples carry everything
    weights /= weights.sum()
    region = _fit_region(problem, samples, weights, is_fitted)
    position, second = weights @ samples, None
    modes = _label_modes(region.mixture)
    if modes.any():
        nearest = component_densities(region.mixture, np.ascontiguousarray(samples.T)).argmax(axis=0)
        masses = (modes[nearest] == np.arange(len(modes))[:, None]) * weights
        main, other = masses[np.argsort(-masses.sum(axis=1))[:2]]
        centre = main @ samples / main.sum()
        if other.sum() >= AMBIGUOUS_SHARE:
            position, second = centre, other @ samples / other.sum()
        elif (position - centre) @ np.linalg.pinv(_spread(samples, main, centre)) @ (position - centre) > 4:
            position = centre
    return Estimate(
        position,
        "ok" if second is None else "ambiguous",
        covariance=_spread(samples, weights, position),
        region=region,
        second_position=second,
        samples=samples,
        weights=weights,
    )


def _spread(samples: Floats, weights: Floats, centre: Floats) -> Floats:
    offsets = samples - centre
    return offsets.T * weights @ offsets / weights.sum()


def _fit_region(problem: Problem, samples: Floats, weights: Floats, fitted: Bools) -> SampledRegion:
    """With as many components as the held-out samples bear out."""
    points, fit_weights = np.ascontiguousarray(samples[fitted].T), weights[fitted] / weights[fitted].mean()
    others, other_weights, finest = samples[~fitted], weights[~fitted], _finest_width(problem)
    candidates = []
    for count in COMPONENTS:
        mixture = fit_mixture(points, fit_weights, count, finest)
        held_out = _log_density(mixture, others)
        candidates.append((other_weights @ held_out / other_weights.sum() - 0.03 * np.log2(count), mixture, held_out))
    _, mixture, held_out = max(candidates, key=lambda candidate: candidate[0])
    return SampledRegion(mixture, held_out, other_weights, problem.links[:, :2])


def _label_modes(mixture: Floats) -> Ints:
    """Each component's mode; all zero if there is one. Peaks are joined over the highest passes first."""
    count, centres = len(mixture), mixture[:, 1:3]
    modes = np.arange(count)
    if count == 1:
        return modes
    paths = centres[:, None, None] + _STEPS[:, None] * (centres[None, :, None] - centres[:, None, None])
    passes = _log_density(mixture, paths.reshape(-1, 2)).reshape(count, count, -1).min(axis=2).tolist()
    labels = modes.tolist()
    pairs = [(passes[i][j], i, j) for i in range(count) for j in range(i)]
    for height, i, j in sorted(pairs, reverse=True):
        lower, higher = sorted((labels[i], labels[j]), key=lambda peak: passes[peak][peak])
        if passes[lower][lower] - height < VALLEY:
            labels = [higher if label == lower else label for label in labels]
    return (np.array(labels) - labels[0]) % count
