"""A plan in words and numbers, for the command, the page and the report alike."""

import math
from typing import TYPE_CHECKING

import numpy as np

from engine import Scenario
from engine.planning import Check, FloorMap, Summary

if TYPE_CHECKING:
    import pandas as pd

BOUND_NOTE = (
    "The bound is the least RMSE that an unbiased estimator could reach at each spot, with no prior on the target. "
    "It is a limit, not a forecast: real errors are larger."
)
COLUMNS = {"bound": "Bound", "worst_failure": "Bound, one anchor down", "simulated": "Simulated RMSE"}


def metres(length: float) -> str:
    if math.isinf(length):
        return "no fix"
    return f"{length:,.{max(2 - math.floor(math.log10(length or 1)), 0)}f} m"


def percent(share: float) -> str:
    """Never rounded to all or nothing."""
    return ">99%" if 0.99 < share < 1 else "<1%" if 0 < share < 0.01 else f"{share:.0%}"


def summaries(plan: FloorMap, check: Check | None) -> dict[str, Summary]:
    """By the keys of COLUMNS."""
    bounds = {"bound": plan.summary, "worst_failure": Summary.of(plan.worst_failure, plan.scene.goal)}
    return bounds | ({"simulated": check.summary} if check else {})


def figure_columns(plan: FloorMap, check: Check | None) -> dict[str, list[str]]:
    """A column of captions, `figure`, and one for each summary."""
    goal = plan.scene.goal
    columns = {"figure": ["Median", "90th percentile", "Worst", *([f"Meets {goal:g} m"] if goal else []), "No fix"]}
    for key, summary in summaries(plan, check).items():
        shares = [share for share in (summary.meets_goal, summary.no_fix) if share is not None]
        columns[key] = [*map(metres, (summary.p50, summary.p90, summary.worst)), *map(percent, shares)]
    return columns


def describe_check(check: Check) -> str:
    (places, trials), fixes = check.errors.shape, check.fixes
    reached = [
        f"{share} within {metres(error)}"
        for share, error in [("half", fixes.p50), ("90%", fixes.p90)]
        if error < math.inf
    ]
    reached += [f"{percent(fixes.no_fix)} failed"] if fixes.no_fix else []
    return f"Simulated with bayes, no prior, {trials} fixes at each of {places} spots: {', '.join(reached)}."


def describe_result(before: Scenario, after: Scenario, sized: bool) -> str:
    """What optimising achieved; `sized` if the number of anchors was free."""
    old, new = (FloorMap(scene).summary.p90 for scene in (before, after))
    change = f"The bound’s 90th percentile went from {metres(old)} to {metres(new)}."
    if not sized or after.goal is None:
        return change
    if new <= after.goal:
        count = f"{len(after.anchors)} anchors bring the bound within the goal on 90% of the floor."
        return f"{count} {change} Real errors are larger, so check by simulation."
    return f"{len(after.anchors)} anchors do not reach the goal. {change}"


def assumptions(scene: Scenario) -> dict[str, str]:
    """All that the figures rest on."""
    errors = sorted(set(np.sqrt(scene.layout.variances).tolist()))
    survey = f"{errors[0]:.3g}" + (f" to {errors[-1]:.3g}" if len(errors) > 1 else "")
    share, excess = f"{100 * scene.nlos_ratio:g}%", f"too long by {scene.nlos_mean:g}"
    if scene.nlos_per == "link":
        blocked = f"{share} of links, and all that cross a wall; {excess} m on average"
    else:
        blocked = f"{share} of ranges; {excess} ± {scene.nlos_std:g} m"
    return {
        "Ranges": f"{scene.k} per anchor and fix, with noise of {scene.los_std:g} m (1σ)",
        "Blocked": blocked,
        "Survey error": f"{survey} m per axis (1σ)",
        "Target’s height": f"{scene.target.z:g} m, known",
        "Radio reach": f"{scene.reach:g} m" if scene.reach else "unlimited",
        "Floor": ("as outlined" if scene.area else "the box around the anchors") + f"; walls: {len(scene.walls)}",
        "A fix needs": "three anchors within reach",
    }


def mounting_list(scene: Scenario) -> "pd.DataFrame":
    """In metres. `tolerance` is the survey error assumed, one standard deviation per axis."""
    import pandas as pd

    rows = [(anchor.name, anchor.x, anchor.y, anchor.z) for anchor in scene.anchors]
    table = pd.DataFrame(rows, columns=["anchor", "x", "y", "z"])
    return table.assign(tolerance=np.sqrt(scene.layout.variances), locked=[int(a.locked) for a in scene.anchors])
