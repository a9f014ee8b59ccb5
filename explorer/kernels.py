"""Run the engine once, so that its kernels are compiled or loaded before anyone waits for them."""

from collections.abc import Iterable

from engine import Scenario, bcrb, locate, simulate
from engine.estimators.registry import METHODS
from engine.scenario import BUILT_IN


def exercise(scene: Scenario, methods: Iterable[str]) -> None:
    ranges, truth = simulate(scene)
    bcrb(scene)
    for name in methods:
        if not METHODS[name].plugin:
            region = locate(ranges, scene.assumptions, name, labels=truth.labels).region
            if region:
                region.outline(0.9)
                region.area(0.9)
                region.level_at(truth.position)


def compile_all() -> None:
    from engine.logs import anchor_table, locate_log, read_log
    from engine.logs.sample import sample_files
    from engine.planning import optimise

    first = Scenario.load("vbl-paper")
    exercise(first, reversed(first.methods))
    exercise(first.replace(u=1000), ["bayes"])  # its slower path, for posteriors that are not ellipses
    for name in BUILT_IN:
        exercise(Scenario.load(name), METHODS)
    next(optimise(Scenario.load("uwb-hall")))
    sample = sample_files()
    log = read_log(sample["ranges"], sample["anchors"])
    anchor_table(log, locate_log(log))


if __name__ == "__main__":
    compile_all()
