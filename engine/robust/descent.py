"""Iteratively reweighted least squares, equation (4) of the RSPB paper, for many small problems at once.

Every start and every resample is a lane, and the innermost loops run across lanes, so they vectorise whatever the
number of rows or unknowns. A resample is a count per row. Group g, the rows from `starts[g]` to `starts[g + 1]`, shares
the regressors `x[g]`, as an anchor's ranges do. G groups, N rows, p unknowns, L lanes; arrays hold lanes last.
"""

import numpy as np

from engine.arrays import Floats, Ints, kernel
from engine.robust.losses import TAU_SECOND_TO_FIRST, bisquare, optimal

LEAST_SCALE = 1e-12  # stands for zero; the response is standardised
_LEAST_PIVOT = 1e-11
_MOST_LANES = 100  # not a power of two, which would put a lane's rows into one cache set
_SCALE_TOLERANCE = 0.2  # on Newton's last step, whose own error is about its square
_SCALE_STEPS = 4  # which square that error to nothing, even if the coefficients never move


@kernel
def _find_residuals(x: Floats, starts: Ints, y: Floats, coef: Floats, residuals: Floats, width: int) -> None:
    for group in range(len(x)):
        first = starts[group]
        response, regressor = y[first], x[group, 0]
        for lane in range(width):
            residuals[first, lane] = response - regressor * coef[0, lane]
        for j in range(1, x.shape[1]):
            regressor = x[group, j]
            for lane in range(width):
                residuals[first, lane] -= regressor * coef[j, lane]
        for row in range(first + 1, starts[group + 1]):
            gap = y[row] - response
            for lane in range(width):
                residuals[row, lane] = residuals[first, lane] + gap


@kernel
def _sum_losses(
    residuals: Floats, counts: Floats, precision: Floats, factor: float, is_tau: bool, sums: Floats, width: int
) -> None:
    """Σρ(t) into `sums[0]` and Σρ′(t)t into `sums[1]`, for t = factor · precision · residual²."""
    for lane in range(width):
        sums[0, lane] = 0.0
        sums[1, lane] = 1e-100  # it is a divisor
    for row in range(len(residuals)):
        for lane in range(width):
            t = factor * precision[lane] * residuals[row, lane] * residuals[row, lane]
            rho, slope = optimal(t) if is_tau else bisquare(t)
            sums[0, lane] += counts[row, lane] * rho
            sums[1, lane] += counts[row, lane] * slope * t


@kernel
def _solve_scales(
    residuals: Floats, counts: Floats, goal: float, is_tau: bool, precision: Floats, sums: Floats, width: int
) -> None:
    """The M-scale, Σρ = goal. Σρ is concave in the precision, so Newton's method rises steadily to the root."""
    for _ in range(100):
        _sum_losses(residuals, counts, precision, 1.0, is_tau, sums, width)
        moving = 0
        for lane in range(width):
            growth = max(1.0 + (goal - sums[0, lane]) / sums[1, lane], 0.25)
            new = min(precision[lane] * growth, LEAST_SCALE**-2)
            moving += abs(new - precision[lane]) > _SCALE_TOLERANCE * new
            precision[lane] = new
        if not moving:
            return


@kernel
def _underestimate_precision(residuals: Floats, counts: Floats, goal: float, precision: Floats, width: int) -> None:
    """Newton's first step from zero."""
    for lane in range(width):
        precision[lane] = LEAST_SCALE**2
    for row in range(len(residuals)):
        for lane in range(width):
            precision[lane] += counts[row, lane] * residuals[row, lane] * residuals[row, lane]
    for lane in range(width):
        precision[lane] = goal / (3.0 * precision[lane])


@kernel
def _balance_tau(
    residuals: Floats,
    counts: Floats,
    precision: Floats,
    is_tau: bool,
    balance: Floats,
    objective: Floats,
    sums: Floats,
    width: int,
) -> None:
    """Turn s² into τ², and find the balance W of ψ₁ against ψ₂, both up to a constant. `sums` comes holding ρ₁'s."""
    for lane in range(width):
        balance[lane] = 1.0 / (TAU_SECOND_TO_FIRST * max(sums[1, lane], 1e-6))
    _sum_losses(residuals, counts, precision, TAU_SECOND_TO_FIRST, is_tau, sums, width)
    for lane in range(width):
        balance[lane] *= sums[0, lane] - sums[1, lane]
        objective[lane] *= sums[0, lane]


@kernel
def _weigh(
    x: Floats,
    starts: Ints,
    residuals: Floats,
    counts: Floats,
    precision: Floats,
    balance: Floats,
    is_tau: bool,
    sums: Floats,
    system: Floats,
    width: int,
) -> None:
    """The upper triangle of [Σwxxᵀ, Σwxr] into the first p rows of `system`, and Σw into its corner."""
    p = x.shape[1]
    for j in range(p + 1):
        for k in range(j, p + 1):
            for lane in range(width):
                system[j, k, lane] = 0.0
    for group in range(len(x)):
        for lane in range(width):
            sums[0, lane] = sums[1, lane] = 0.0
        for row in range(starts[group], starts[group + 1]):
            for lane in range(width):
                residual = residuals[row, lane]
                t = precision[lane] * residual * residual
                slope = (
                    balance[lane] * optimal(t)[1] + optimal(TAU_SECOND_TO_FIRST * t)[1] if is_tau else bisquare(t)[1]
                )
                weight = counts[row, lane] * slope
                sums[0, lane] += weight
                sums[1, lane] += weight * residual
        for j in range(p):
            regressor = x[group, j]
            for k in range(j, p):
                product = regressor * x[group, k]
                for lane in range(width):
                    system[j, k, lane] += product * sums[0, lane]
            for lane in range(width):
                system[j, p, lane] += regressor * sums[1, lane]
        for lane in range(width):
            system[p, p, lane] += sums[0, lane]


@kernel
def _step(system: Floats, coef: Floats, change: Floats, width: int) -> None:
    """Solve and move. `change` is the fitted values' weighted mean squared move, or NaN where singular and unmoved."""
    p = len(coef)
    for lane in range(width):
        change[lane] = 0.0
    for j in range(p):
        for lane in range(width):
            pivot, total = system[j, j, lane], system[p, p, lane]
            inverse = 1.0 / pivot if pivot > _LEAST_PIVOT * total else np.nan
            system[j, j, lane] = inverse
            change[lane] += system[j, p, lane] * system[j, p, lane] * inverse / total
        for i in range(j + 1, p):
            for k in range(i, p + 1):
                for lane in range(width):
                    system[i, k, lane] -= system[j, i, lane] * system[j, j, lane] * system[j, k, lane]
    for j in range(p - 1, -1, -1):
        for k in range(j + 1, p):
            for lane in range(width):
                system[j, p, lane] -= system[j, k, lane] * system[k, p, lane]
        for lane in range(width):
            system[j, p, lane] *= system[j, j, lane]
            coef[j, lane] += system[j, p, lane] if change[lane] >= 0.0 else 0.0


@kernel
def _copy_lane(table: Floats, source: int, target: int) -> None:
    for row in range(len(table)):
        table[row, target] = table[row, source]


# A solution is one row: its p coefficients, then these.
SCALE, BALANCE, OBJECTIVE, CHANGE = range(-4, 0)


@kernel
def descend(
    x: Floats,
    starts: Ints,
    y: Floats,
    resamples: Floats,
    solutions: Floats,
    tuning: float,
    is_tau: bool,
    goal: float,
    steps: int,
    tolerance: float,
) -> None:
    """Improve `solutions` (B · C, p + 4) in place: C in a row for each of the `resamples` (B, N).

    With a positive `goal` the scale solves Σρ = goal at every step, from an infinite one at first if none is
    known. With zero, scale and balance are held.
    """
    n, p = len(y), x.shape[1]
    per_resample = len(solutions) // len(resamples)
    lanes = (min(max(32768 // n, 4), _MOST_LANES, len(solutions)) + 3) // 4 * 4
    counts, residuals = np.empty((n, lanes)), np.empty((n, lanes))
    system, sums = np.empty((p + 1, p + 1, lanes)), np.empty((2, lanes))
    state = np.empty((p + 5, lanes))  # a solution, with a precision for its scale, and then its number
    coef, precision, balance, objective, change = state[:p], state[p], state[p + 1], state[p + 2], state[p + 3]

    for first in range(0, len(solutions), lanes):
        active = min(lanes, len(solutions) - first)
        for lane in range(lanes):
            number = first + min(lane, active - 1)  # spare lanes repeat the last, to fill a vector
            resample = number // per_resample
            if first == 0 or len(resamples) > 1:
                for row in range(n):
                    counts[row, lane] = resamples[resample, row]
            for j in range(p + 4):
                state[j, lane] = solutions[number, j]
            precision[lane] = 1.0 / (tuning * precision[lane]) ** 2
            state[p + 4, lane] = number

        for step in range(steps + 1):
            width = (active + 3) // 4 * 4
            _find_residuals(x, starts, y, coef, residuals, width)
            if goal > 0.0:
                if precision[0] == 0.0:
                    _underestimate_precision(residuals, counts, goal, precision, width)
                _solve_scales(residuals, counts, goal, is_tau, precision, sums, width)
                for lane in range(width):
                    objective[lane] = 1.0 / precision[lane]
                if is_tau:
                    _balance_tau(residuals, counts, precision, is_tau, balance, objective, sums, width)
            if step < steps:
                _weigh(x, starts, residuals, counts, precision, balance, is_tau, sums, system, width)
                _step(system, coef, change, width)

            scale_is_rough = goal > 0.0 and step < _SCALE_STEPS
            for lane in range(active - 1, -1, -1):
                enough = (tolerance / tuning) ** 2 / precision[lane] + LEAST_SCALE**2
                if step < steps and (change[lane] > enough or scale_is_rough):
                    continue
                number = int(state[p + 4, lane])
                for j in range(p + 4):
                    solutions[number, j] = state[j, lane]
                solutions[number, p] = 1.0 / (tuning * np.sqrt(precision[lane]))
                active -= 1
                if lane < active:
                    _copy_lane(state, active, lane)
                    _copy_lane(counts, active, lane)
            if not active:
                break
