"""“Copy as Python”: a script that remakes the page's numbers."""

from pprint import pformat

from engine import Scenario
from explorer.views.explore.study import CURVE_TRIALS, SCENE_TRIALS, axis_values


def as_python(scene: Scenario, origin: Scenario, axis: str) -> str:
    settings = pformat(scene.model_dump(mode="json"), width=110, sort_dicts=False, compact=True)
    values = list(range(scene.iterations + 1)) if axis == "iteration" else axis_values(scene, origin, axis)
    trials = SCENE_TRIALS if axis == "iteration" else CURVE_TRIALS
    curves = f"\n# The curves\nprint(sweep(scene, vary={ {axis: values}!r}, trials={trials}).to_string())\n"
    return f"""\
from engine import Scenario, bcrb, locate, simulate, sweep
from engine.noise import estimator_rng

scene = Scenario.of({settings})

# This draw
ranges, truth = simulate(scene)
print("truth", truth.position, "bound", bcrb(scene))
for method in scene.methods:
    estimate = locate(ranges, scene.assumptions, method, rng=estimator_rng(scene.seed), labels=truth.labels)
    print(method, estimate.position, estimate.status)

# The scoreboard
print(sweep(scene, vary={{"seed": [scene.seed]}}, trials={SCENE_TRIALS}).to_string())
{curves if values else ""}"""
