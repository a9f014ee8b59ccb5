"""`mm` and `tau`: robust regression on linearised ranges, with bootstrap contours (RSPB paper, sections 2 and 4)."""

import math

import numpy as np

from engine.arrays import Floats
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
    anchors = ranges.anchors[ranges.counts > 0]
    centre = anchors.sum(axis=0) / len(anchors)
    offsets = anchors - centre
    (xx, xy), (_, yy) = (offsets.T @ offsets).tolist()
    if xx * yy - xy * xy <= (_FLATTEST * (xx + yy)) ** 2:
        return Estimate.failure("The anchors lie on one line, so the ranges cannot tell its two sides apart.")

    spread = math.sqrt((xx + yy) / len(anchors))
    fit = fit_problem(linearise(ranges, centre, spread), estimator, rng, _SUBSETS)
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


def linearise(ranges: Ranges, centre: Floats, spread: float) -> Problem:
    """(2), a row per range: r² − xᵢ² − yᵢ² = −2xᵢx − 2yᵢy + (x² + y²), measured from `centre` in units of `spread`."""
    counts = ranges.counts
    anchors = (ranges.anchors - centre) / spread
    known = np.square(anchors).sum(axis=1) + np.square(ranges.heights / spread)
    response = np.square(np.maximum(ranges.values, 0) / spread) - known.repeat(counts)
    design = np.ones((len(anchors), 3))
    design[:, :2] = -2 * anchors
    heard = counts > 0
    starts = np.append(ranges.starts[:-1][heard], len(response))
    return Problem(design[heard], starts, response, np.diag([spread, spread, spread**2]), spread**2, _TOLERANCE)
