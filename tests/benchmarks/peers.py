"""`bayes` against GTSAM and NumPyro's NUTS on `vbl-paper`, on the same draws. Needs the `benchmark` extra.

python -m tests.benchmarks.peers [--trials 2000] [--nuts-trials 20]

Times are the process's CPU time per fix, from the ranges to a position, after a first fix has compiled everything.
"""

import argparse
import sys
import time
from functools import partial

import numpy as np

from engine import Scenario, locate, simulate

TUKEY = 4.685
WARM_UP, DRAWS = 500, 1000


def gtsam_solver(scene):
    """Levenberg–Marquardt on range factors with Tukey's loss, and priors on the target and the anchors."""
    import gtsam

    models, prior = gtsam.noiseModel, scene.assumptions.prior
    range_noise = models.Robust.Create(models.mEstimator.Tukey.Create(TUKEY), models.Isotropic.Sigma(1, scene.los_std))
    target_noise, anchor_noise = (models.Isotropic.Variance(2, each) for each in (scene.target.variance, scene.u))

    def solve(ranges):
        graph, start = gtsam.NonlinearFactorGraph(), gtsam.Values()
        for key, place in enumerate([prior.mean, *ranges.anchors]):
            graph.add(gtsam.PriorFactorPoint2(key, place, anchor_noise if key else target_noise))
            start.insert(key, place)
        for anchor, value in zip(ranges.anchor_index.tolist(), ranges.values.tolist(), strict=True):
            graph.add(gtsam.RangeFactor2(0, anchor + 1, value, range_noise))
        return gtsam.LevenbergMarquardtOptimizer(graph, start).optimize().atPoint2(0)

    return solve


def nuts_solver(scene):
    """One chain over the paper's whole model with the labels summed out, compiled once."""
    import jax
    import jax.numpy as jnp
    import numpyro
    import numpyro.distributions as dist
    from numpyro.infer import MCMC, NUTS, init_to_median

    means, stds = jnp.array([scene.los_mean, scene.nlos_mean]), jnp.array([scene.los_std, scene.nlos_std])
    shapes = jnp.array([scene.los_strength, scene.nlos_strength]) / 2

    def model(values):
        target = numpyro.sample("target", dist.Normal(scene.assumptions.prior.mean, scene.target.variance**0.5))
        anchors = numpyro.sample("anchors", dist.Normal(scene.layout.anchors, scene.u**0.5))
        shares = numpyro.sample("shares", dist.Dirichlet(jnp.array(scene.label_counts)))
        spreads = numpyro.sample("precisions", dist.Gamma(shapes, shapes * stds**2)) ** -0.5
        centres = numpyro.sample("means", dist.Normal(means, spreads / scene.mean_strength**0.5))
        errors = values - jnp.linalg.norm(anchors - target, axis=1)[:, None]
        terms = dist.Normal(centres, spreads).log_prob(errors[..., None]) + jnp.log(shares)
        numpyro.factor("ranges", jnp.logaddexp(terms[..., 0], terms[..., 1]).sum())

    @jax.jit
    def posterior_mean(values):
        chain = MCMC(
            NUTS(model, init_strategy=init_to_median), num_warmup=WARM_UP, num_samples=DRAWS, progress_bar=False
        )
        chain.run(jax.random.PRNGKey(0), values)
        return chain.get_samples()["target"].mean(axis=0)

    return lambda ranges: np.asarray(posterior_mean(ranges.values.reshape(-1, scene.k)))


def our_solver(method, scene):
    locate(simulate(scene)[0], scene.assumptions, "mcmc")  # compiles the chain, which `bayes` needs now and then
    return lambda ranges: locate(ranges, scene.assumptions, method).position


def measure(solve, draws):
    """Seconds per fix, and each draw's squared error."""
    solve(draws[0][0])
    start = time.process_time()
    positions = [solve(ranges) for ranges, _ in draws]
    seconds = (time.process_time() - start) / len(draws)
    return seconds, np.sum((np.array(positions) - [truth.position for _, truth in draws]) ** 2, axis=1)


def main(arguments=()):
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--trials", type=int, default=2000)
    parser.add_argument("--nuts-trials", type=int, default=20)
    options = parser.parse_args(arguments)
    scene = Scenario.load("vbl-paper")
    draws = [simulate(scene, trial) for trial in range(options.trials)]
    ours, our_squares = measure(our_solver("bayes", scene), draws)
    print("| Method | Trials | ms per fix | ÷ `bayes` | RMSE (m) | `bayes` on those trials (m) |")
    print("|---" * 6 + "|")
    print(f"| `bayes` | {len(draws)} | {1e3 * ours:.3f} | 1 | {our_squares.mean() ** 0.5:.2f} | |")
    for name, make_solver, count in [
        ("GTSAM, Tukey", gtsam_solver, options.trials),
        ("`mcmc`", partial(our_solver, "mcmc"), options.trials),
        (f"NumPyro NUTS, {WARM_UP} + {DRAWS} draws", nuts_solver, options.nuts_trials),
    ]:
        seconds, squares = measure(make_solver(scene), draws[:count])
        errors = f"{squares.mean() ** 0.5:.2f} | {our_squares[:count].mean() ** 0.5:.2f}"
        print(f"| {name} | {len(squares)} | {1e3 * seconds:.3f} | {seconds / ours:.1f} | {errors} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
