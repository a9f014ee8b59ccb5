"""Where a log's tag tends to be: a broad, heavy-tailed prior that all of its fixes share."""

import numpy as np

from engine.arrays import Floats, kernel
from engine.posterior.cells import WEIGHT, X, Y
from engine.posterior.modes import moments

ANYWHERE = np.array([0, 0, 0, 0, 0, 1.0])  # the mean, the precision's xx, xy and yy, and a floor
_LEAST_SPREAD = 0.05  # of the typical range


def learn_whereabouts(posteriors: list[Floats], link_std: float) -> Floats:
    """From cells under a flat prior. Fitted to its own results, it would pick one of two mirror sides."""
    means, covariances, _ = map(np.array, zip(*(moments(cells, cells[WEIGHT]) for cells in posteriors), strict=True))
    spread = np.cov(means.T, bias=True) + covariances.mean(axis=0) + (_LEAST_SPREAD**2 + link_std**2) * np.eye(2)
    (xx, xy), (_, yy) = np.linalg.inv(spread)
    floor = 1e-3 + (5 / len(posteriors)) ** 2  # a few fixes say nothing about the next
    return np.array([*means.mean(axis=0), xx, xy, yy, floor])


@kernel
def apply_whereabouts(cells: Floats, prior: Floats) -> None:
    """Reweigh cells by Student's t with 4 degrees of freedom, on a floor, so that the ranges can always overrule it."""
    total = 0.0
    for c in range(cells.shape[1]):
        dx, dy = cells[X, c] - prior[0], cells[Y, c] - prior[1]
        factor = prior[5] + 1 / (1 + (prior[2] * dx * dx + 2 * prior[3] * dx * dy + prior[4] * dy * dy) / 4) ** 3
        cells[WEIGHT, c] *= factor
        total += cells[WEIGHT, c]
    for c in range(cells.shape[1]):
        cells[WEIGHT, c] /= total
