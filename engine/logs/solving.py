"""Locate every fix of a log."""

import math

import numpy as np

from engine.errors import InputError
from engine.logs.bayes_solver import BayesSolver
from engine.logs.height import learn_site_and_height
from engine.logs.learning import learn_site
from engine.logs.links import Links
from engine.logs.log import Log
from engine.logs.method_solver import MethodSolver
from engine.logs.scaled_log import ScaledLog
from engine.logs.site import Site
from engine.logs.solution import AREA_LEVEL, Progress, Solution, Solver

LOG_METHODS = ("bayes", "ls", "mm", "tau", "em", "jmap-ml", "vbl")


def locate_log(
    log: Log, method: str = "bayes", height: float | None = None, progress: Progress | None = None
) -> Solution:
    """Learn the site from the log, then locate each fix.

    `height` is the tag's. Without it, it is learned if the anchors have heights; anchors that have none are at 0.
    """
    if method not in LOG_METHODS:
        raise InputError(f"{method!r} does not run on logs. Choose from: {', '.join(LOG_METHODS)}.")
    if height is not None and not abs(height) <= 1e8:
        raise InputError(f"--height must be a number of metres, not {height}.")
    if height is not None:
        _check_height(log, height)
    report = progress or (lambda done: None)
    scaled = ScaledLog.of(log, Links.of(log))
    for_learning = 1000 / (1000 + len(scaled.solvable))
    is_unknown = height is None and log.heights is not None
    site = None
    if len(scaled.solvable) and (is_unknown or method != "ls"):
        site = _learn(scaled, None if is_unknown else height or 0.0, lambda done: report(done * for_learning))
    height, height_std = (site.height, site.height_std) if site and is_unknown else (height or 0.0, None)

    solver: Solver
    if site and method == "bayes":
        solver = BayesSolver(site)
    else:
        solver = MethodSolver(method, scaled, height, None if method == "ls" else site)
    solution = Solution.unsolved(method, scaled, site, height, height_std, solver)
    for done, fix in enumerate(scaled.solvable.tolist()):
        if done % 200 == 0:
            report(for_learning + (1 - for_learning) * done / len(scaled.solvable))
        _record(solution, fix)
    report(1.0)
    return solution


def _check_height(log: Log, height: float) -> None:
    lifts = np.abs(height - (0.0 if log.heights is None else log.heights[log.anchor_index]))
    if 2 * np.count_nonzero(lifts > 2 * np.abs(log.values) + 1) > len(log.values):
        raise InputError(
            f"--height {height:g} puts the tag {np.median(lifts):.4g} m above or below the anchors, but the ranges are "
            f"only about {np.median(log.values):.4g} m. Give it, and the anchors' z, in metres from the same level."
        )


def _learn(log: ScaledLog, height: float | None, progress: Progress) -> Site:
    site = learn_site_and_height(log, progress) if height is None else learn_site(log, height, False, progress)
    extent = math.hypot(*np.ptp(log.anchors[np.unique(log.links.anchor_index), :2], axis=0)) * log.unit
    if site.clear_std > 3 * extent or site.wild_share > 0.5:
        raise InputError(
            f"No position fits most of these ranges, of about {np.median(log.links.values):.4g} m, to anchors that "
            f"span {extent:.4g} m. If the ranges are not in metres, name their unit with --unit."
        )
    return site


def _record(solution: Solution, fix: int) -> None:
    estimate = solution.solver.solve(fix)
    solution.statuses[fix], solution.positions[fix] = estimate.status, estimate.position
    if estimate.covariance is not None:
        solution.covariances[fix] = estimate.covariance
    if estimate.region is not None:
        solution.areas[fix] = estimate.region.area(AREA_LEVEL)
    if estimate.second_position is not None:
        solution.second_positions[fix] = estimate.second_position
    if estimate.link_nlos is not None:
        solution.link_nlos[solution.links.of_fix(fix)] = estimate.link_nlos
