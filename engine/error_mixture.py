"""The papers' model of a ranging error, (2): one Gaussian for clear paths and one for blocked paths."""

import math

import numpy as np

from engine.arrays import Floats
from engine.assumptions import Channel


def blocked_moments(channel: Channel) -> tuple[float, float]:
    """A blocked range's mean error and its spread. Per link, those of clear noise plus an exponential excess."""
    if channel.nlos_per == "link":
        return channel.los_mean + channel.nlos_mean, math.hypot(channel.los_std, channel.nlos_mean)
    return channel.nlos_mean, channel.nlos_std


def nominal_mixture(channel: Channel) -> Floats:
    """(3, 2): the shares, the means and the standard deviations, clear first."""
    ratio, (mean, std) = channel.nlos_ratio, blocked_moments(channel)
    return np.array([[1 - ratio, ratio], [channel.los_mean, mean], [channel.los_std, std]], dtype=float)
