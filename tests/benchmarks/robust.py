"""Robust regression against R's robustbase, the locator's cost, and its accuracy on the RSPB paper's scene.

Run `python -m tests.benchmarks.robust`. The comparison needs Rscript with robustbase (Debian's r-cran-robustbase).
"""

import shutil
import subprocess
from functools import partial
from pathlib import Path
from time import process_time

import numpy as np

from engine import Scenario, locate, simulate
from engine.robust import BOOTSTRAPS, bootstrap, mm_regression

TABLES = Path(__file__).parents[1] / "engine" / "robust" / "reference"
FITS, REPLICATES, ROUNDS = 50, 1000, 5
# Prints the seconds of one fit and of one warm-started M step. R's resamples are drawn outside the clock; ours are not.
PEER = f"""
library(robustbase)
table <- as.matrix(read.csv(commandArgs(TRUE)[1])); x <- table[, -ncol(table)]; y <- table[, ncol(table)]
control <- lmrob.control(nResample = 500); set.seed(0)
fit <- function() {{ s <- lmrob.S(x, y, control); lmrob..M..fit(x, y, s$coefficients, s$scale, control) }}
m <- fit()
resamples <- lapply(1:{REPLICATES}, function(i) {{ j <- sample(nrow(x), replace = TRUE); list(x[j, ], y[j]) }})
refit <- function(r) lmrob..M..fit(r[[1]], r[[2]], m$coefficients, m$scale, control)
seconds <- function(work) median(replicate({ROUNDS}, sum(system.time(work())[1:2])))
cat(seconds(function() for (i in 1:{FITS}) fit()) / {FITS}, seconds(function() lapply(resamples, refit)) / {REPLICATES})
"""


def seconds(work, cases):
    """Per case, in the median round."""
    work(cases[0])
    rounds = []
    for _ in range(ROUNDS):
        start = process_time()
        for case in cases:
            work(case)
        rounds.append((process_time() - start) / len(cases))
    return np.median(rounds)


def show(heading, rows):
    for cells in [heading, ["---"] * len(heading), *rows]:
        print("|", " | ".join(cells), "|")
    print()


def against_r(name):
    path = TABLES / f"{name}.csv"
    x, y = np.hsplit(np.loadtxt(path, delimiter=",", skiprows=1), [-1])
    ours = [
        seconds(lambda seed: mm_regression(x, y, seed=seed), range(FITS)),
        seconds(partial(bootstrap, mm_regression(x, y), "rspb", REPLICATES), range(5)) / REPLICATES,
    ]
    peer = subprocess.run(["Rscript", "-", path], input=PEER, capture_output=True, text=True, check=True)
    for what, own, other in zip(["MM fit", "RSPB replicate"], ours, map(float, peer.stdout.split()), strict=True):
        yield [f"{what}, `{name}`", f"{own * 1e6:.3g}", f"{other * 1e6:.0f}", f"{other / own:.1f}×"]


def locator_cost(k, replicates, live):
    scene = Scenario.load("vbl-paper").replace(k=k, replicates=replicates)
    rng = np.random.default_rng(0)

    def work(draw):
        region = locate(draw[0], scene.assumptions, "mm", rng=rng).region
        if live:
            return [region.outline(step / 10) for step in range(1, 10)]
        return region.level_at(draw[1].position), region.area(0.9)

    cost = seconds(work, [simulate(scene, trial) for trial in range(1000 // k + 2)])
    return [str(k), str(replicates), "nine contours" if live else "level and area", f"{cost * 1e3:.2f}"]


def paper_draws(method, trials, **settings):
    scene = Scenario.load("rspb-paper").replace(**settings)
    for trial in range(trials):
        ranges, truth = simulate(scene, trial)
        yield locate(ranges, scene.assumptions, method, rng=np.random.default_rng(trial)), truth.position


def errors(method, ratio, **settings):
    draws = paper_draws(method, 3000, nlos_ratio=ratio, replicates=0, **settings)
    lengths = np.array([np.hypot(*(estimate.position - truth)) for estimate, truth in draws])
    return f"{np.median(lengths):.0f} / {np.sqrt(np.mean(lengths**2)):.0f}"


def regions(name, ratio):
    draws = list(paper_draws("mm", 300, nlos_ratio=ratio, replicates=100, bootstrap=name))
    held = np.mean([estimate.region.contains(truth, 0.9) for estimate, truth in draws])
    area = np.median([estimate.region.area(0.9) for estimate, _ in draws])
    aspect = np.median([np.sqrt(estimate.covariance[0, 0] / estimate.covariance[1, 1]) for estimate, _ in draws])
    return [f"{held:.0%}", f"{round(area, -2):,.0f}", f"{aspect:.1f}"]


def main():
    if shutil.which("Rscript"):
        rows = [row for name in ["syn_n60_p3_leverage", "toa_los", "toa_nlos40"] for row in against_r(name)]
        show(["N = 60, p = 3, 500 subsets", "Ours (µs)", "robustbase (µs)", "Ratio"], rows)
    else:
        print("There is no Rscript on PATH, so the comparison with robustbase is left out.\n")
    sizes = [(10, 100, False), (10, 500, True), (10, 5000, True), (200, 500, True), (2000, 500, True)]
    show(["`mm` on `vbl-paper`: K", "Replicates", "Then", "CPU (ms)"], [locator_cost(*size) for size in sizes])

    methods = [(f"`mm`, efficiency {each}", "mm", {"efficiency": each}) for each in (0.95, 0.85)] + [
        ("`tau`", "tau", {})
    ]
    show(
        ["Median error / RMSE (m)", "No NLOS", "40% NLOS"],
        [[label, *(errors(name, ratio, **settings) for ratio in (0, 0.4))] for label, name, settings in methods],
    )
    show(
        ["90% region", *(f"{ratio}: {what}" for ratio in ("No NLOS", "40%") for what in ("holds", "m²", "σx/σy"))],
        [[f"`{name}`", *regions(name, 0), *regions(name, 0.4)] for name in BOOTSTRAPS],
    )


if __name__ == "__main__":
    main()
