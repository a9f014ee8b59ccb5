"""The papers' model of a ranging error, (2): one Gaussian for clear paths and one for blocked paths."""

import math

import numpy as np

from engine.arrays import Floats
from engine.assumptions import Channel


def nominal_mixture(channel: Channel) -> Floats:
    """(3, 2): the shares, the means and the standard deviations, clear first.

    Per link, the blocked component has the mean and the spread of clear noise plus an exponential excess.
    """
    mean, std = channel.nlos_mean, channel.nlos_std
    if channel.nlos_per == "link":
        mean, std = channel.los_mean + mean, math.hypot(channel.los_std, mean)
    ratio = channel.nlos_ratio
    return np.array([[1 - ratio, ratio], [channel.los_mean, mean], [channel.los_std, std]], dtype=float)
