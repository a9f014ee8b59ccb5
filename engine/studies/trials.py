"""Paired trials: every method meets the same draws."""

import math
from collections.abc import Sequence
from time import thread_time

import numpy as np
from numba.core import event

from engine.assumptions import Assumptions, Options
from engine.estimate import Estimate
from engine.estimators.registry import Method, find_method
from engine.noise import estimator_rng
from engine.ranges import Ranges
from engine.scenario import Scenario
from engine.simulation import Labels, simulate
from engine.studies.outcomes import LEVEL, Outcomes

MAX_REPLICATES = 100


class _KernelLoads(event.Listener):
    """Counts the times that Numba compiles a kernel or reads one from disk."""

    count = 0

    def on_start(self, _: event.Event) -> None:
        self.count += 1

    on_end = on_start


_loads = _KernelLoads()
event.register("numba:compiler_lock", _loads)


def run_trials(
    scene: Scenario,
    methods: Sequence[str],
    first: int,
    count: int,
    paths: bool = False,
    max_replicates: int = MAX_REPLICATES,
) -> dict[str, Outcomes]:
    """Trials `first` to `first + count - 1`. With `paths`, also the error at each of the scene's iterations.

    A trial depends on the seed and its number alone, and a method's result on no other method.
    """
    chosen = [find_method(name) for name in dict.fromkeys(methods)]
    assumptions = scene.assumptions
    options = assumptions.default_options.model_copy(update={"replicates": min(scene.replicates, max_replicates)})
    scores = np.full((len(chosen), count, 4), np.nan)
    path_errors = np.full((len(chosen), count, scene.iterations + 1 if paths else 0), np.nan)
    prior_error = np.empty(count)
    messages = [""] * len(chosen)

    for row in range(count):
        ranges, truth = simulate(scene, first + row)
        rng = estimator_rng(scene.seed, first + row)
        true_position = truth.position.tolist()
        prior_error[row] = math.dist((scene.target.x, scene.target.y), true_position)
        for index, method in enumerate(chosen):
            estimate, seconds = attempt(method, ranges, assumptions, options, rng, truth.labels)
            if not estimate.solved:
                scores[index, row, 3] = seconds
                messages[index] = messages[index] or estimate.message or "It gave no position."
                continue
            error = math.dist(estimate.position.tolist(), true_position)
            scores[index, row] = error, *score_region(estimate, truth.position), seconds
            if paths:
                path_errors[index, row] = error  # a method that has stopped stays where it is
                if estimate.path is not None:
                    steps = estimate.path[: scene.iterations + 1]
                    path_errors[index, row, : len(steps)] = np.hypot(*(steps - truth.position).T)

    return {
        method.name: Outcomes(score[:, 0], prior_error, score[:, 1], score[:, 2], score[:, 3], path_error, message)
        for method, score, path_error, message in zip(chosen, scores, path_errors, messages, strict=True)
    }


def attempt(
    method: Method, ranges: Ranges, assumptions: Assumptions, options: Options, rng: np.random.Generator, labels: Labels
) -> tuple[Estimate, float]:
    """A method's estimate and its CPU seconds. An exception becomes a failure, and `rng` is left as it was."""
    estimator = method.estimator
    arguments = (ranges, assumptions, options, rng, labels)[: 5 if method.knows_labels else 4]
    state = rng.bit_generator.state  # restoring it is ten times quicker than seeding another
    for _ in range(2):  # once more if the time went on loading a kernel
        loads, start = _loads.count, thread_time()
        try:
            estimate = estimator(*arguments)
        except Exception as error:
            estimate = Estimate.failure(f"It raised {type(error).__name__}: {error}")
        seconds = thread_time() - start
        rng.bit_generator.state = state
        if loads == _loads.count:
            break
    if estimate.solved and not math.isfinite(sum(estimate.position.tolist())):
        estimate = Estimate.failure("Its position is not finite.")
    return estimate, seconds


def score_region(estimate: Estimate, position: np.ndarray) -> tuple[float, float]:
    """The lowest level whose region holds the position, and the area at LEVEL."""
    if estimate.region is None:
        return math.nan, math.nan
    return estimate.region.level_at(position), estimate.region.area(LEVEL)
