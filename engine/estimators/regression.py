"""`mm` and `tau`: robust regression on linearised ranges, with bootstrap contours (RSPB paper, sections 2 and 4)."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Ints
from engine.assumptions import Assumptions, Options
from engine.errors import InputError
from engine.estimate import Estimate
from engine.estimators.least_squares import too_few_anchors
from engine.ranges import Ranges
from engine.robust.bootstraps import bootstrap
from engine.robust.contours import Contours
from engine.robust.problem import Problem
from engine.robust.regression import TAU, Estimator, fit_problem, mm_estimator

_LEAST_REPLICATES = 10  # one for each 10% contour
_FLATTEST = 1e-4  # anchors whose width is less than this share of their length are on a line
_COINCIDENT = 1e-9  # of the anchors' spread: rounding, not variation
_SUBSETS = 200  # with three unknowns and half the ranges blocked, about 25 of them are clean
_TOLERANCE, _REPLICATE_TOLERANCE = 1e-6, 2e-4  # in scales; a replicate's own spread is about 0.2


def mm(ranges: Ranges, assumptions: Assumptions, options: Options, rng: np.random.Generator) -> Estimate:
    return _locate(ranges, mm_estimator(options.efficiency), options, rng)


def tau(ranges: Ranges, assumptions: Assumptions, options: Options, rng: np.random.Generator) -> Estimate:
    return _locate(ranges, TAU, options, rng)


def _locate(ranges: Ranges, estimator: Estimator, options: Options, rng: np.random.Generator) -> Estimate:
    """The estimate's `trace` is the bootstrap's `Replicates`, which count the singular resamples."""
    if refusal := too_few_anchors(ranges):
        return refusal
    if estimator is TAU and len(ranges.values) < 7:
        return Estimate.failure("τ needs seven ranges: of fewer, any three fit equally well.", "too-few-anchors")
    design = _design(
        np.asarray(ranges.anchors, float).tobytes(),
        np.asarray(ranges.heights, float).tobytes(),
        np.asarray(ranges.starts, np.int64).tobytes(),
    )
    if design is None:
        return Estimate.failure("The anchors lie on one line, so the ranges cannot tell its two sides apart.")

    centre, spread = design.centre, design.spread
    response = np.square(np.maximum(ranges.values, 0) / spread) - design.known
    problem = Problem(design.x, design.starts, response, design.basis, spread**2, _TOLERANCE)
    fit = fit_problem(problem, estimator, rng, _SUBSETS)
    position = centre + fit.coef[:2]
    if not options.replicates:
        return Estimate(position)
    if len(ranges.values) == 3:
        return Estimate(position, message="Three ranges are fitted exactly, so resampling them gives no region.")
    try:
        replicates = bootstrap(fit.at_tolerance(_REPLICATE_TOLERANCE), options.bootstrap, options.replicates, rng)
    except InputError as error:
        return Estimate(position, message=str(error))

    singular = replicates.singular
    message = f"{singular} of {options.replicates} resamples were singular." if singular else ""
    if len(replicates.coef) < _LEAST_REPLICATES:
        message = f"A region needs at least {_LEAST_REPLICATES} replicates. {message}".strip()
        return Estimate(position, message=message, trace=replicates)
    samples = centre + replicates.coef[:, :2]
    deviations = replicates.coef[:, :2] - replicates.coef[:, :2].sum(axis=0) / len(samples)
    covariance = deviations.T @ deviations / (len(samples) - 1)
    if covariance[0, 0] + covariance[1, 1] < (_COINCIDENT * spread) ** 2:
        message = f"The replicates all coincide, so they give no region. {message}".strip()
        return Estimate(position, message=message, samples=samples, trace=replicates)
    return Estimate(
        position, message=message, covariance=covariance, region=Contours(samples), samples=samples, trace=replicates
    )


class _Design(NamedTuple):
    """(2), a row per range: r² − xᵢ² − yᵢ² = −2xᵢx − 2yᵢy + (x² + y²), measured from `centre` in units of `spread`."""

    centre: Floats  # (2,)
    spread: float
    known: Floats  # (N,) xᵢ² + yᵢ², and the height's square
    x: Floats  # these three as in `Problem`
    starts: Ints
    basis: Floats


@lru_cache(maxsize=4)
def _design(anchor_bytes: bytes, height_bytes: bytes, start_bytes: bytes) -> _Design | None:
    """None if the anchors lie on one line. It is remembered, since a scene's trials all share it."""
    listed, heights = np.frombuffer(anchor_bytes).reshape(-1, 2), np.frombuffer(height_bytes)
    starts = np.frombuffer(start_bytes, np.int64)
    counts = starts[1:] - starts[:-1]
    heard = counts > 0
    anchors = listed[heard]
    centre = anchors.sum(axis=0) / len(anchors)
    offsets = anchors - centre
    (xx, xy), (_, yy) = (offsets.T @ offsets).tolist()
    if xx * yy - xy * xy <= (_FLATTEST * (xx + yy)) ** 2:
        return None
    spread = math.sqrt((xx + yy) / len(anchors))
    offsets /= spread
    known = (np.square(offsets).sum(axis=1) + np.square(heights[heard] / spread)).repeat(counts[heard])
    x = np.ones((len(anchors), 3))
    x[:, :2] = -2 * offsets
    basis = np.diag([spread, spread, spread**2])
    return _Design(centre, spread, known, x, np.append(starts[:-1][heard], starts[-1]), basis)
