"""Evenly spread stand-ins for draws from a standard normal in the plane."""

import numpy as np

from engine.arrays import Floats

GOLDEN_ANGLE = np.pi * (3 - 5**0.5)


def normal_spirals(count: int, turns: Floats) -> Floats:
    """(len(turns), count, 2): sunflower spirals with a point in each ring of equal probability. A whole turn is 1."""
    index = np.arange(count)
    radii = np.sqrt(-2 * np.log1p(-(index + 0.5) / count))
    angles = GOLDEN_ANGLE * index + 2 * np.pi * turns[:, None]
    return np.stack([radii * np.cos(angles), radii * np.sin(angles)], axis=-1)
