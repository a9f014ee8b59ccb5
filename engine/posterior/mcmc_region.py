"""Regions from a chain's samples, that hold what they say."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.arrays import Bools, Floats
from engine.posterior.mcmc_mixture import FREEDOM, fit_mixture, mixture_log_density
from engine.posterior.region import DensityRegion
from engine.regions import Region
from engine.spiral import GOLDEN_ANGLE

BLOCK = 25  # neighbours in a chain are alike, so it is divided in runs
COMPONENTS = (1, 2, 4, 8)
_BEYOND = np.array([0.5, 1, 2, 4, 40])  # nats below the least dense sample, where the mass falls off as a Gaussian's


def _spiral(count: int) -> tuple[Floats, Floats]:
    """Points (2, count) that reach far into a standard t's tail, and the mass that each stands for."""
    tails = np.linspace(1, 0, 2 * count + 1) ** 3
    radii, angles = np.sqrt(FREEDOM * (tails[1::2] ** (-2 / FREEDOM) - 1)), GOLDEN_ANGLE * np.arange(count)
    return radii * np.array([np.cos(angles), np.sin(angles)]), -np.diff(tails[::2])


_NODES, _NODE_MASSES = _spiral(200)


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
        return float(self._levels(mixture_log_density(self.mixture, np.array([point], dtype=float)))[0])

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
        values = mixture_log_density(self.mixture, points)
        areas = np.outer(self.mixture[:, 0], _NODE_MASSES).ravel() / np.exp(values)
        order = np.argsort(-values)
        masses = np.diff(self._levels(values[order]), prepend=0)
        pole = self.anchors[np.hypot(*(self.anchors - points[order[0]]).T).argmin()]
        return DensityRegion(
            lambda places: mixture_log_density(self.mixture, places),
            points[order],
            values[order],
            masses,
            areas[order],
            pole,
        )


def fit_region(samples: Floats, weights: Floats, fitted: Bools, finest: float, anchors: Floats) -> SampledRegion:
    """With as many components as the held-out samples bear out."""
    points, fit_weights = np.ascontiguousarray(samples[fitted].T), weights[fitted] / weights[fitted].mean()
    others, other_weights = samples[~fitted], weights[~fitted]
    candidates = []
    for count in COMPONENTS:
        mixture = fit_mixture(points, fit_weights, count, finest)
        held_out = mixture_log_density(mixture, others)
        candidates.append((other_weights @ held_out / other_weights.sum() - 0.03 * np.log2(count), mixture, held_out))
    _, mixture, held_out = max(candidates, key=lambda candidate: candidate[0])
    return SampledRegion(mixture, held_out, other_weights, anchors)
