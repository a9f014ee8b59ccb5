"""VBL's speed beside a literal transcription of its paper, and its accuracy beside the baselines and the bound.

python -m tests.benchmarks.vbl [speed|accuracy] [--trials N]
"""

import argparse
import time
import timeit
from functools import partial

import numpy as np

from engine import Scenario, bcrb, locate, simulate
from engine.estimators.vbl import vbl
from engine.noise import estimator_rng
from tests.engine.estimators.literal_vbl import literal_vbl, paper_prior

PAPER = Scenario.load("vbl-paper")
CHANGES = [{"u": 0}, {}, {"u": 100}, {"u": 200}, {"nlos_ratio": 0.2}, {"nlos_ratio": 0.8}, {"k": 5}, {"k": 50}]
METHODS = ["vbl", "em", "jmap-ml", "pso-perfect", "pso-imperfect"]


def seconds(call, number):
    return min(timeit.repeat(call, timer=time.process_time, number=number, repeat=3)) / number


def speed():
    print("| 30 iterations | VBL (ms) | Literal NumPy (ms) | Ratio |\n|---|---|---|---|")
    for k, particles, calls in [(10, 20, 300), (10, 200, 10), (200, 1000, 1)]:
        scene, ours, theirs = PAPER.replace(k=k, particles=particles), [], []
        for trial in range(3):
            ranges, _ = simulate(scene, trial)
            run = partial(vbl, ranges, scene.assumptions, scene, estimator_rng(0, trial), tolerance=-np.inf)
            estimate = run()
            ours.append(1e3 * seconds(run, calls))
            if particles <= 200:  # beyond, the transcription needs tens of gigabytes
                given = ranges.values.reshape(-1, k), ranges.heights, estimate.samples, estimate.anchor_samples
                theirs.append(1e3 * seconds(partial(literal_vbl, *given, paper_prior(scene), 30), 1))
        peer = f"{np.mean(theirs):.0f} | {sum(theirs) / sum(ours):.0f}×" if theirs else " | "
        print(f"| K = {k}, N_p = {particles} | {np.mean(ours):.3g} | {peer} |")


def accuracy(trials):
    print(f"| Change | √BCRB | {' | '.join(METHODS)} | VBL's 90% ellipse holds |\n|{'---|' * (len(METHODS) + 3)}")
    for change in [*CHANGES, {"particle_layout": "spiral"}]:
        scene, squares, inside = PAPER.replace(**change), np.zeros(len(METHODS)), 0
        for trial in range(trials):
            (ranges, truth), rng = simulate(scene, trial), estimator_rng(scene.seed, trial)
            estimates = [locate(ranges, scene.assumptions, name, rng=rng, labels=truth.labels) for name in METHODS]
            squares += ((np.array([each.position for each in estimates]) - truth.position) ** 2).sum(axis=1)
            inside += estimates[0].region.contains(truth.position, 0.9)
        label = ", ".join(f"`{key}` {value}" for key, value in change.items()) or "none"
        errors = " | ".join(f"{rmse:.2f}" for rmse in np.sqrt(squares / trials))
        print(f"| {label} | {bcrb(scene):.3f} | {errors} | {inside / trials:.0%} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=["speed", "accuracy"])
    parser.add_argument("--trials", type=int, default=10_000)
    arguments = parser.parse_args()
    if arguments.part != "accuracy":
        speed()
        print()
    if arguments.part != "speed":
        accuracy(arguments.trials)


if __name__ == "__main__":
    main()
