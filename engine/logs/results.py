"""A solution as tables and sentences, the same for the command and the page."""

import numpy as np
import pandas as pd

from engine.logs.diagnosis import diagnose
from engine.logs.log import Log
from engine.logs.reading.measured import MeasuredLog
from engine.logs.reading.options import counted
from engine.logs.scoring import Score
from engine.logs.solution import AREA_LEVEL, Pulse, Solution

FLAGGED = 0.5  # a link counts as blocked from this probability up
FAULTS = ("misplaced", "swapped", "suspect")


def fix_table(log: Log, solution: Solution, score: Score | None = None) -> pd.DataFrame:
    """A row per fix. Anchors in latitude and longitude add `lat` and `lon`; a score adds `error` and `inside`."""
    (x, y), (x2, y2) = solution.positions.T, solution.second_positions.T
    (sxx, sxy), (_, syy) = solution.covariances.transpose(1, 2, 0)
    table = pd.DataFrame({"fix": log.fix_names, "x": x, "y": y, "sxx": sxx, "sxy": sxy, "syy": syy})
    table = table.assign(area=solution.areas, status=solution.statuses, x2=x2, y2=y2)
    if isinstance(log, MeasuredLog) and log.frame:
        table[["lat", "lon"]] = log.frame.to_degrees(solution.positions)
        table[["lat2", "lon2"]] = log.frame.to_degrees(solution.second_positions)
    if score:
        inside = pd.Series(score.levels <= AREA_LEVEL, dtype="Int64").mask(np.isnan(score.levels))
        table = table.assign(error=score.errors, inside=inside)
    return table


def link_table(log: Log, solution: Solution) -> pd.DataFrame:
    """A row per link. `residual` is its range less the distance from the fix; `blocked` is a probability."""
    links = solution.links
    above = 0.0 if log.heights is None else log.heights[links.anchor_index] - solution.height
    across = np.hypot(*(solution.positions[links.fix_index] - log.anchors[links.anchor_index]).T)
    return pd.DataFrame(
        {
            "fix": np.array(log.fix_names, dtype=object)[links.fix_index],
            "anchor": np.array(log.anchor_names, dtype=object)[links.anchor_index],
            "repeats": links.counts,
            "range": links.values,
            "residual": links.values - np.hypot(across, above),
            "blocked": solution.link_nlos,
        }
    )


def anchor_table(log: Log, solution: Solution, progress: Pulse = lambda: None) -> pd.DataFrame:
    """The anchors' diagnosis, with `lat` and `lon` beside `x` and `y` if the anchors came in degrees."""
    table = diagnose(log, solution, progress)
    if isinstance(log, MeasuredLog) and log.frame:
        table[["lat", "lon"]] = log.frame.to_degrees(table[["x", "y"]].to_numpy(np.float64))
    return table


def describe_solution(log: Log, solution: Solution) -> list[str]:
    statuses = pd.Series(solution.statuses).value_counts()
    tally = ", ".join(f"{count:,} {status}" for status, count in statuses.items())
    notes = [f"Located {counted(len(log.fix_names), 'fix')} by {solution.method}: {tally}."]
    for fix in np.flatnonzero(np.isnan(solution.positions[:, 0]))[:1].tolist():
        notes.append(f"The first fix with no position is {log.fix_names[fix]!r}. {solution.estimate(fix).message}")
    if site := solution.site:
        notes.append(
            f"Site: clear ranges are off by {site.offset:+.3g} m and spread by {site.clear_std:.3g} m; "
            f"{site.blocked_share:.0%} of links are blocked, which adds {site.excess_mean:.3g} m on average."
        )
        if abs(site.stretch) >= 0.005:
            notes[-1] += f" That offset is at {site.log.unit:.3g} m; each further metre adds {site.stretch:+.3f} m."
        if site.variants:
            notes[-1] += " The log covers few places, so these figures lean on the priors and the regions are wide."
    if solution.height_std is not None:
        notes.append(
            f"The tag's height was learned: {solution.height:.2f} ± {solution.height_std:.2f} m. --height sets it."
        )
    if np.isfinite(solution.link_nlos).any():
        links, flagged = solution.links, np.flatnonzero(solution.link_nlos >= FLAGGED)
        named = [
            f"{log.anchor_names[links.anchor_index[i]]!r} in fix {log.fix_names[links.fix_index[i]]!r}"
            for i in flagged[:5]
        ]
        listing = ": " + ", ".join(named) if 0 < len(flagged) <= 5 else ""
        notes.append(f"Flagged {len(flagged):,} of {counted(len(links.values), 'link')} as blocked{listing}.")
    return notes


def describe_anchors(table: pd.DataFrame) -> list[str]:
    tally = ", ".join(f"{count} {verdict}" for verdict, count in table["verdict"].value_counts().items())
    return [f"Anchors' places: {tally}.", *table["note"][table["verdict"].isin(FAULTS)].unique()]


def describe_score(score: Score) -> str:
    text = f"Against the truth, over {counted(score.scored, 'fix')}"
    if score.unsolved:
        text += f" ({score.unsolved:,} more had no position)"
    if score.scored:
        text += f": RMSE {score.rmse:.3f} m, median {score.median:.3f} m"
    if score.has_regions:
        text += (
            f"; the 50% region holds it in {score.coverage(0.5):.0%} and the 90% region in {score.coverage(0.9):.0%}, "
            f"with a median area of {score.median_area:.3g} m²"
        )
    return text + "."
