"""Accuracy and speed on measured logs, beside SciPy.

    python -m tests.benchmarks.logs FOLDER [--short] [--million]

FOLDER holds a folder per log, each with ranges.csv, anchors.csv and truth.csv. The tag's height is learned.
--short also cuts each log into logs of a few fixes, which are given that height.
"""

import argparse
import resource
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.optimize import least_squares

from engine.logs import locate_log, read_log, read_truth, score
from tests.engine.logs.simulated import HALL, ROOM, simulate_log

MEASURED = Path(__file__).parents[3] / "shared" / "measured"
PEER_FIXES = 100
SHORT_LOGS = {1: 200, 5: 40, 20: 10}  # fixes in each, and how many


def scipy_fix(anchors, lifts, values):
    """The best of five starts, with a Cauchy loss."""

    def residuals(point):
        return np.sqrt(((anchors - point) ** 2).sum(axis=1) + lifts**2) - values

    starts = anchors.mean(axis=0) + values.mean() / 2 * np.array([(0, 0), (1, 0), (-1, 0), (0, 1), (0, -1)])
    return min((least_squares(residuals, start, loss="cauchy") for start in starts), key=lambda fit: fit.cost).x


def scipy_seconds_per_fix(log, solution):
    links, fixes = solution.links, solution.scaled.sample(PEER_FIXES)
    lifts = np.zeros(len(log.anchors)) if log.heights is None else log.heights - solution.height
    start = time.process_time()
    for fix in fixes:
        index = links.anchor_index[links.of_fix(fix)]
        scipy_fix(log.anchors[index], lifts[index], links.values[links.of_fix(fix)])
    return (time.process_time() - start) / len(fixes)


def timed(log):
    start = time.process_time()
    return locate_log(log), time.process_time() - start


def measured_table(folder):
    print("| Log | Height | RMSE | Median | 50% holds | 90% holds | Median area | Seconds | Per fix, × SciPy |")
    print("|---" * 9 + "|")
    for each in sorted(path.parent for path in folder.glob("*/truth.csv")):
        log = read_log(each / "ranges.csv", each / "anchors.csv")
        solution, seconds = timed(log)
        result = score(solution, read_truth(each / "truth.csv", log))
        height = "flat" if solution.height_std is None else f"{solution.height:.2f} ± {solution.height_std:.2f}"
        ratio = scipy_seconds_per_fix(log, solution) * len(log.fix_names) / seconds
        print(
            f"| {each.name} | {height} | {result.rmse:.3f} | {result.median:.3f} | {result.coverage(0.5):.0%} "
            f"| {result.coverage(0.9):.0%} | {result.median_area:.3g} | {seconds:.2f} | {ratio:.0f} |"
        )


def short_table(folder):
    print("\n| 50% / 90% holds | " + " | ".join(f"{size} at a time" for size in SHORT_LOGS) + " |\n" + "|---" * 4 + "|")
    for each in sorted(path.parent for path in folder.glob("*/truth.csv")):
        log = read_log(each / "ranges.csv", each / "anchors.csv")
        truth, whole = read_truth(each / "truth.csv", log).positions, locate_log(log)
        rng, cells = np.random.default_rng(0), []
        for size, count in SHORT_LOGS.items():
            picks = [np.sort(rng.choice(whole.scaled.solvable, size, replace=False)) for _ in range(count)]
            levels = np.array([locate_log(cut(log, f), height=whole.height).levels_at(truth[f]) for f in picks])
            cells.append(f"{np.mean(levels <= 0.5):.0%} / {np.mean(levels <= 0.9):.0%}")
        print(f"| {each.name} | {' | '.join(cells)} |")


def cut(log, fixes):
    part = log.select(np.isin(log.fix_index, fixes))
    return replace(part, fix_names=tuple(map(str, fixes)), fix_index=np.searchsorted(fixes, part.fix_index))


def million_table():
    print("\n| A million ranges | Fixes | Seconds | Peak MB |\n" + "|---" * 4 + "|")
    for anchors in (HALL, ROOM):
        log, _ = simulate_log(anchors, fixes=10**6 // len(anchors))
        _, seconds = timed(log)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"| {len(anchors)} anchors | {len(log.fix_names):,} | {seconds:.1f} | {peak:.0f} |")


def main(folder=MEASURED, short=False, million=False):
    locate_log(simulate_log(ROOM, fixes=50)[0])  # compile
    measured_table(folder)
    if short:
        short_table(folder)
    if million:
        million_table()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", default=MEASURED)
    parser.add_argument("--short", action="store_true")
    parser.add_argument("--million", action="store_true")
    main(**vars(parser.parse_args()))
