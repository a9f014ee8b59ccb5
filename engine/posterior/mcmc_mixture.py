"""A smooth density for a cloud of samples: a mixture of Student's t, which stray samples do not distort.

A mixture is (components, 6): each row a share, a centre, and the scale matrix's xx, xy and yy.
"""

import math

import numpy as np

from engine.arrays import Floats, kernel
from engine.posterior.modes import weighted_moments

FREEDOM = 8.0
EM_STEPS = 12


@kernel
def component_densities(mixture: Floats, points: Floats) -> Floats:
    """(components, P), shares included, at points (2, P)."""
    densities = np.empty((len(mixture), points.shape[1]))
    for c in range(len(mixture)):
        x, y, xx, xy, yy = mixture[c, 1], mixture[c, 2], mixture[c, 3], mixture[c, 4], mixture[c, 5]
        determinant = xx * yy - xy * xy
        peak, inverse = mixture[c, 0] / (2 * math.pi * math.sqrt(determinant)), 1 / (FREEDOM * determinant)
        for p in range(points.shape[1]):
            dx, dy = points[0, p] - x, points[1, p] - y
            base = 1 / (1 + (yy * dx * dx - 2 * xy * dx * dy + xx * dy * dy) * inverse)
            densities[c, p] = peak * base * base * base * base * base  # the power is FREEDOM/2 + 1
    return densities


def mixture_log_density(mixture: Floats, points: Floats) -> Floats:
    """At points (P, 2)."""
    return np.log(component_densities(mixture, np.ascontiguousarray(points.T)).sum(axis=0) + 1e-300)


@kernel
def _first_guess(points: Floats, count: int) -> Floats:
    """(count, P) ones and zeros: the cluster of the largest extent is cut across its length until there are enough."""
    members = np.empty((count, points.shape[1]))
    for p in range(points.shape[1]):
        members[0, p] = 1.0
    for new in range(1, count):
        largest, chosen, cut = -1.0, 0, (0.0, 0.0, 1.0, 0.0)
        for c in range(new):
            size, x, y, xx, xy, yy = weighted_moments(points, members[c])
            if size * math.sqrt(xx + yy) > largest:
                angle = 0.5 * math.atan2(2 * xy, xx - yy)
                largest, chosen, cut = size * math.sqrt(xx + yy), c, (x, y, math.cos(angle), math.sin(angle))
        for p in range(points.shape[1]):
            is_beyond = (points[0, p] - cut[0]) * cut[2] + (points[1, p] - cut[1]) * cut[3] > 0
            members[new, p] = members[chosen, p] if is_beyond else 0.0
            members[chosen, p] -= members[new, p]
    return members


@kernel
def fit_mixture(points: Floats, weights: Floats, count: int, finest: float) -> Floats:
    """By EM, on points (2, P) whose weights average 1. `finest` is a width that keeps components from collapsing."""
    mixture, members, pulls = np.empty((count, 6)), _first_guess(points, count), np.empty((2, len(weights)))
    for iteration in range(EM_STEPS if count > 1 else 3):
        if iteration:
            members = component_densities(mixture, points)
        for p in range(len(weights)):
            pulls[0, p] = 0.0
        for c in range(count):
            for p in range(len(weights)):
                pulls[0, p] += members[c, p]
        for c in range(count):
            size, x, y, xx, xy, yy = 1e-3, mixture[c, 1], mixture[c, 2], mixture[c, 3], mixture[c, 4], mixture[c, 5]
            inverse = 1 / (xx * yy - xy * xy)
            for p in range(len(weights)):
                share, dx, dy = weights[p] * members[c, p] / pulls[0, p], points[0, p] - x, points[1, p] - y
                distance = (yy * dx * dx - 2 * xy * dx * dy + xx * dy * dy) * inverse if iteration else 2.0
                size, pulls[1, p] = size + share, share * (FREEDOM + 2) / (FREEDOM + distance)
            _, x, y, xx, xy, yy = weighted_moments(points, pulls[1])
            floor = (finest * finest + 0.1 * (xx + yy) / (size + 1)) / (size + 1) + 1e-12 * (xx + yy)
            mixture[c, 0], mixture[c, 1], mixture[c, 2] = size / len(weights), x, y
            mixture[c, 3], mixture[c, 4], mixture[c, 5] = xx + floor, xy, yy + floor
    return mixture
