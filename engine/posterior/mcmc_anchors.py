"""The chains take each anchor's distance as Gaussian. These weights turn that into a Gaussian anchor in the plane."""

import math

from engine.arrays import Floats, kernel
from engine.posterior.mcmc_draws import Stream, normal
from engine.posterior.range_model import HEIGHT_SQUARED, XX, XY, YY, X, Y, distance_moments

NEAR = 6.0  # standard deviations; closer than this, one draw would be too noisy
NEAR_DRAWS = 8
LEAST_WEIGHT = 1e-6  # so that ranges which no true anchor could give still have the Gaussian's answer


@kernel
def exact_weight(stream: Stream, links: Floats, i: int, x: float, y: float, offset: float) -> float:
    """An unbiased estimate of the true density of a link's distance, over the Gaussian's, `offset` deviations out.

    The anchor's error is a·z₁ + b·z₂, with b across the line of sight. z₂ is drawn; two values of z₁ give the distance.
    """
    mean, variance = distance_moments(links, i, x, y)
    if variance < 1e-18 * mean * mean:
        return 1.0
    distance = mean + math.sqrt(variance) * offset
    xx, xy, yy = links[i, XX], links[i, XY], links[i, YY]
    dx, dy = links[i, X] - x, links[i, Y] - y
    ux, uy = dx, dy
    if not xx * ux * ux + 2 * xy * ux * uy + yy * uy * uy > 0:  # then any uncertain direction serves
        ux, uy = (1.0, 0.0) if xx > yy else (0.0, 1.0)
    spread = math.sqrt(xx * ux * ux + 2 * xy * ux * uy + yy * uy * uy)
    ax, ay, root = (xx * ux + xy * uy) / spread, (xy * ux + yy * uy) / spread, math.sqrt(max(xx * yy - xy * xy, 0.0))
    bx, by = -uy * root / spread, ux * root / spread

    draws, total = (NEAR_DRAWS if dx * dx + dy * dy < NEAR * NEAR * (xx + yy) else 1), 0.0
    for _ in range(draws):
        across = normal(stream)
        wx, wy = dx + bx * across, dy + by * across
        square, linear = ax * ax + ay * ay, ax * wx + ay * wy
        discriminant = linear * linear - square * (wx * wx + wy * wy + links[i, HEIGHT_SQUARED] - distance * distance)
        if discriminant > 0 and distance > 0:
            half_gap = math.sqrt(discriminant)
            for along in ((half_gap - linear) / square, (-half_gap - linear) / square):
                if along * along < offset * offset + 60:
                    total += math.exp(0.5 * (offset * offset - along * along)) * distance / half_gap
    return total * math.sqrt(variance) / draws + LEAST_WEIGHT
