"""`bayes` on a log: each fix's posterior under the learned site, widened by what is unknown about the site."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from engine.arrays import Floats
from engine.estimate import Estimate
from engine.logs.site import Site
from engine.logs.site_model import carried_covariance, link_effects
from engine.logs.solution import Solver
from engine.logs.whereabouts import apply_whereabouts
from engine.posterior.blur import blur, blurred_density
from engine.posterior.cells import WEIGHT, pole_of
from engine.posterior.modes import summarise
from engine.posterior.region import DensityRegion

_FINE, _COARSE = 40, 16  # coarse cells cost no accuracy to speak of, but draw rougher outlines
_LONG_LOG = 20_000  # fixes


@dataclass(frozen=True, eq=False)
class BayesSolver(Solver):
    site: Site

    def solve(self, fix: int) -> Estimate:
        site, log = self.site, self.site.log
        origin, unit, index = log.origin[:2], log.unit, log.links.anchor_index[log.links.of_fix(fix)]
        circles, terms, cells = site.posterior(fix, _FINE if len(log.solvable) < _LONG_LOG else _COARSE)
        apply_whereabouts(cells, site.whereabouts)
        position, covariance, second, mode = summarise(cells)
        link_nlos, moves = link_effects(circles, terms, cells, mode)
        extra = carried_covariance(moves, index, site.covariance)
        pole = circles[pole_of(circles), :2]
        bumps, points = blur(cells, pole, position, extra)
        densities = blurred_density(bumps, points) / unit**2
        weights = np.full(len(densities), 1 / len(densities))
        log_density = partial(_log_density, bumps, origin, unit)
        region = DensityRegion(
            log_density, points.T * unit + origin, np.log(densities), weights, weights / densities, pole * unit + origin
        )
        return Estimate(
            position=position * unit + origin,
            status="ok" if second is None else "ambiguous",
            covariance=(covariance + extra) * unit**2,
            region=region,
            second_position=None if second is None else second * unit + origin,
            samples=cells[:2].T * unit + origin,
            weights=cells[WEIGHT],
            link_nlos=link_nlos,
        )


def _log_density(bumps: Floats, origin: Floats, unit: float, points: Floats) -> Floats:
    return np.log(blurred_density(bumps, np.ascontiguousarray((points - origin).T / unit))) - 2 * np.log(unit)
