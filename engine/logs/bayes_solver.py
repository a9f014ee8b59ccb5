"""`bayes` on a log: each fix's posterior under the learned site, widened by what is unknown about the site."""

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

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
_BUMP_HEIGHT = 2  # the row of `blur`'s bumps


@dataclass(frozen=True, eq=False)
class BayesSolver(Solver):
    site: Site

    def solve(self, fix: int) -> Estimate:
        site, log = self.site, self.site.log
        origin, unit = log.origin[:2], log.unit
        main = _solve(site, fix, _FINE if len(log.solvable) < _LONG_LOG else _COARSE)
        covariance, bumps, points = main.covariance, main.bumps, main.points
        weights = np.full(points.shape[1], 1 / points.shape[1])
        if site.variants:
            covariance, bumps, points, weights = _over_variants(site, fix, main.position)
        densities = blurred_density(bumps, points) / unit**2
        log_density, pole = partial(_log_density, bumps, origin, unit), main.pole * unit + origin
        return Estimate(
            position=main.position * unit + origin,
            status="ok" if main.second is None else "ambiguous",
            covariance=covariance * unit**2,
            region=DensityRegion(
                log_density, points.T * unit + origin, np.log(densities), weights, weights / densities, pole
            ),
            second_position=None if main.second is None else main.second * unit + origin,
            samples=main.cells[:2].T * unit + origin,
            weights=main.cells[WEIGHT],
            link_nlos=main.link_nlos,
        )


class _Posterior(NamedTuple):
    """In the scaled frame."""

    cells: Floats
    position: Floats
    second: Floats | None
    covariance: Floats
    link_nlos: Floats
    pole: Floats
    bumps: Floats
    points: Floats


def _solve(site: Site, fix: int, resolution: int) -> _Posterior:
    links = site.log.links
    circles, terms, cells = site.posterior(fix, resolution)
    apply_whereabouts(cells, site.whereabouts)
    position, covariance, second, mode = summarise(cells)
    link_nlos, moves = link_effects(circles, terms, cells, mode)
    extra = carried_covariance(moves, links.anchor_index[links.of_fix(fix)], site.covariance)
    pole = circles[pole_of(circles), :2]
    return _Posterior(cells, position, second, covariance + extra, link_nlos, pole, *blur(cells, pole, position, extra))


def _over_variants(site: Site, fix: int, position: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """The mixture's second moments about `position`, its bumps, its points and their weights."""
    covariance, bumps, points, weights = np.zeros((2, 2)), [], [], []
    for share, parameters in site.variants:
        each = _solve(replace(site, parameters=parameters), fix, _COARSE)
        own, apart = each.cells[:2] @ each.cells[WEIGHT] - np.array([each.position, position])
        covariance += share * (each.covariance - np.outer(own, own) + np.outer(apart, apart))
        each.bumps[_BUMP_HEIGHT] *= share
        bumps.append(each.bumps)
        points.append(each.points)
        weights.append(np.full(each.points.shape[1], share / each.points.shape[1]))
    return covariance, np.hstack(bumps), np.hstack(points), np.hstack(weights)


def _log_density(bumps: Floats, origin: Floats, unit: float, points: Floats) -> Floats:
    return np.log(blurred_density(bumps, np.ascontiguousarray((points - origin).T / unit))) - 2 * np.log(unit)
