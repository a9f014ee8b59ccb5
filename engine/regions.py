"""Regions: for each level, the smallest set that a method says holds the target with that probability."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.errors import InputError

_TURN = np.linspace(0, 2 * np.pi, 65)
UNIT_CIRCLE = np.column_stack([np.cos(_TURN), np.sin(_TURN)])


def checked_level(level: float) -> float:
    if not 0 <= level <= 1:
        raise InputError(f"A region's level is a probability, such as 0.9, and {level} is not.")
    return level


class Region(ABC):
    """Cheap to make: the work is done when a question is asked."""

    @abstractmethod
    def level_at(self, point: Floats) -> float:
        """The lowest level whose region holds the point, from 0 to 1."""

    @abstractmethod
    def outline(self, level: float) -> list[Floats]:
        """The boundary as closed rings, each (n, 2)."""

    @abstractmethod
    def area(self, level: float) -> float:
        """In m²."""

    def contains(self, point: Floats, level: float) -> bool:
        return self.level_at(point) <= checked_level(level)


@dataclass(frozen=True)
class Ellipse(Region):
    """A Gaussian's regions. A singular covariance gives regions of no area, which hold nothing."""

    centre: Floats  # (2,)
    covariance: Floats  # (2, 2)

    def level_at(self, point: Floats) -> float:
        (xx, xy), (_, yy) = self.covariance.tolist()
        dx, dy = np.subtract(point, self.centre).tolist()
        determinant = xx * yy - xy * xy
        if not determinant > 0:
            return 1.0
        return -math.expm1(-0.5 * max(yy * dx * dx - 2 * xy * dx * dy + xx * dy * dy, 0.0) / determinant)

    def outline(self, level: float) -> list[Floats]:
        variances, axes = np.linalg.eigh(self.covariance)
        return [self.centre + UNIT_CIRCLE * np.sqrt(_squared_radius(level) * np.maximum(variances, 0)) @ axes.T]

    def area(self, level: float) -> float:
        (xx, xy), (_, yy) = self.covariance.tolist()
        return math.pi * _squared_radius(level) * math.sqrt(max(xx * yy - xy * xy, 0.0))


def _squared_radius(level: float) -> float:
    return -2 * math.log1p(-level) if checked_level(level) < 1 else math.inf
