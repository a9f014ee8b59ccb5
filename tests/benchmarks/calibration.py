"""Do the regions of `bayes` hold the truth as often as they say, and is its error the exact posterior's?

python -m tests.benchmarks.calibration                                        # a short run
python -m tests.benchmarks.calibration --scenes 50 --trials 5000 --paired 300 --jobs 2
"""

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np

from engine import Scenario, locate, simulate
from engine.noise import estimator_rng
from engine.scenario import BUILT_IN

LEVELS = np.array([0.5, 0.9, 0.99])
TOLERANCES = np.array([0.03, 0.02, 0.01])
LAYOUTS = ("inside", "outside", "beside", "collinear", "inside")


def random_scene(number, nlos_per):
    """Seeded by its number. The layouts take turns, as do tight and wide priors; all else is drawn."""
    rng = np.random.default_rng([4, number])

    def between(low, high):
        return float(np.exp(rng.uniform(np.log(low), np.log(high))))

    layout, is_wide = LAYOUTS[number % len(LAYOUTS)], number % 2 == 1
    size, count = between(10, 3000), round(between(2.6, 20.4))
    anchors = rng.uniform(-0.5, 0.5, (count, 2)) * size
    noise, turn = size * between(0.002, 0.08), rng.uniform(0, 2 * np.pi)
    direction = np.array([np.cos(turn), np.sin(turn)])
    target = rng.dirichlet(np.ones(count)) @ anchors
    if layout == "outside":
        target = direction * size * rng.uniform(0.8, 2)
    elif layout == "beside":
        target = anchors[0] + direction * noise * rng.uniform(0, 2)
    elif layout == "collinear":
        anchors[:, 1] *= between(0.003, 0.05)
        target = size * rng.uniform([-0.4, 0.02], [0.4, 0.3])
    heights = rng.uniform(0, 0.1 * size, count) * (rng.random() < 0.3)
    prior_std = size * between(0.15, 1) if is_wide else noise * between(0.5, 3)
    excess = noise * between(3, 15)
    return Scenario.of(
        {
            "name": f"{number} {layout}, {'wide' if is_wide else 'tight'}",
            "anchors": [{"x": x, "y": y, "z": z} for (x, y), z in zip(anchors.tolist(), heights.tolist(), strict=True)],
            "target": {"x": float(target[0]), "y": float(target[1]), "variance": prior_std**2},
            "u": (noise * between(0.1, 2)) ** 2 * (rng.random() < 0.75),
            "k": round(between(0.6, 100.4)),
            "nlos_ratio": float(rng.choice([0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8, 0.95])),
            "los_std": noise,
            "nlos_mean": excess,
            "nlos_std": max(noise, excess * rng.uniform(0.2, 0.7)),
            "nlos_per": nlos_per,
            "channel_draw": "prior",
            "seed": number,
        }
    )


def built_in_scene(name, nlos_per, channel_draw="prior", keep=None):
    """Without the "walls" and the "nodes", which the model does not describe, unless one of them is to be kept."""
    left_out = {key: () for key in ("walls", "nodes") if key != keep}
    label = name + ", nominal" * (channel_draw == "nominal") + f", {keep}" * bool(keep)
    return Scenario.load(name).replace(name=label, nlos_per=nlos_per, channel_draw=channel_draw, **left_out)


@dataclass(frozen=True)
class Excess:
    """Of the RMSE over that of `mcmc` on the same draws."""

    share: float
    error: float  # its standard error
    pairs: int

    @classmethod
    def of(cls, pairs):
        ours, theirs = np.array(pairs or [(np.nan, np.nan)]).T
        ratio = ours.sum() / theirs.sum()
        return cls(ratio**0.5 - 1, np.linalg.norm(ours - ratio * theirs) / theirs.sum() / (2 * ratio**0.5), len(pairs))

    def __str__(self):
        return f"{100 * self.share:+.1f} ± {100 * self.error:.1f} ({self.pairs})"


@dataclass(frozen=True)
class Score:
    coverage: np.ndarray  # at LEVELS; a failed trial holds nothing
    rmse: float
    ambiguous: float
    failures: int
    excess: Excess  # in the trials where `mcmc` finds one mode
    agreed_excess: Excess  # where both do

    @property
    def is_calibrated(self):
        return bool((abs(self.coverage - LEVELS) <= TOLERANCES + 1e-9).all())


def has_one_mode(estimate, scene):
    """No second place, and no lesser mode that draws the posterior mean off the main one."""
    mean = estimate.position if estimate.weights is None else estimate.weights @ estimate.samples
    return estimate.status == "ok" and np.linalg.norm(estimate.position - mean) < 1e-6 * scene.los_std


def score(scene, trials, paired, method="bayes"):
    levels, squares, statuses, pairs, agreed = [], [], [], [], []
    for trial in range(trials):
        (ranges, truth), rng = simulate(scene, trial), estimator_rng(scene.seed, trial)
        estimate = locate(ranges, scene.assumptions, method, rng=rng)
        statuses.append(estimate.status)
        levels.append(estimate.region.level_at(truth.position) if estimate.solved else 1.0)
        squares.append(np.sum((estimate.position - truth.position) ** 2))
        if trial < paired:
            exact = locate(ranges, scene.assumptions, "mcmc", rng=rng)
            if has_one_mode(exact, scene):
                pairs.append((squares[-1], np.sum((exact.position - truth.position) ** 2)))
                if has_one_mode(estimate, scene):
                    agreed.append(pairs[-1])
    return Score(
        coverage=(np.array(levels)[:, None] <= LEVELS).mean(axis=0),
        rmse=np.nanmean(squares) ** 0.5,
        ambiguous=statuses.count("ambiguous") / trials,
        failures=trials - statuses.count("ok") - statuses.count("ambiguous"),
        excess=Excess.of(pairs),
        agreed_excess=Excess.of(agreed),
    )


def row(scene, result):
    coverage = " | ".join(f"{100 * each:.1f}" for each in result.coverage)
    return (
        f"| {scene.nlos_per} | {scene.name} | {len(scene.anchors)} | {scene.k} | {scene.nlos_ratio} | {coverage} "
        f"| {result.rmse:.4g} | {result.excess} | {result.agreed_excess} "
        f"| {100 * result.ambiguous:.1f} | {result.failures} |"
    )


def summary(results):
    coverages = 100 * np.array([each.coverage for each in results])
    spans = ", ".join(f"{each.mean():.1f} ({each.min():.1f} to {each.max():.1f})" for each in coverages.T)
    excesses = 100 * np.array([each.excess.share for each in results])
    return (
        f"{sum(each.is_calibrated for each in results)} of {len(results)} within 3, 2 and 1 points: {spans}. "
        f"RMSE over `mcmc`: mean {np.nanmean(excesses):+.2f}%, above 2% in {np.sum(excesses > 2)}."
    )


def main(arguments=()):
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--scenes", type=int, default=5, help="random scenes, besides the built-in ones")
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("--paired", type=int, default=100, help="of the trials, those that `mcmc` solves too")
    parser.add_argument("--models", nargs="+", choices=["range", "link"], default=["range", "link"])
    parser.add_argument("--method", default="bayes", help="any that gives regions")
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args(arguments)

    names, models = sorted(BUILT_IN), options.models
    groups = {
        f"Per {model}, drawn from the model": [built_in_scene(name, model) for name in names]
        + [random_scene(number, model) for number in range(options.scenes)]
        for model in models
    }
    groups["With the nominal channel, walls or cooperating nodes"] = [
        built_in_scene(name, model, draw, keep)
        for model in models
        for name in names
        for keep, draw in [(None, "nominal"), *product(["walls", "nodes"], ["prior", "nominal"])]
        if keep is None or (getattr(Scenario.load(name), keep) and (keep, model) != ("walls", "range"))
    ]
    run = partial(score, trials=options.trials, paired=options.paired, method=options.method)
    with ProcessPoolExecutor(options.jobs) as pool:
        for title, scenes in groups.items():
            print(f"### {title}\n\n| NLOS per | Scene | M | K | Ratio | 50% | 90% | 99% | RMSE (m) ", end="")
            print("| % over `mcmc` (pairs) | The same, where both find one mode | Ambiguous % | Failed |")
            print("|---" * 13 + "|")
            results = []
            for scene, result in zip(scenes, pool.map(run, scenes), strict=True):
                results.append(result)
                print(row(scene, result), flush=True)
            print(f"\n{summary(results)}\n")


if __name__ == "__main__":
    main(sys.argv[1:])
