"""“Copy as Python”: a script that remakes the numbers on the current tab."""

from pprint import pformat

from engine import Scenario
from engine.robust import BOOTSTRAPS
from explorer.state import Store
from explorer.views.explore.study import CURVE_TRIALS, SCENE_TRIALS, axis_values


def as_python(store: Store) -> str:
    return {"inside-vbl": _inside_vbl, "bootstraps": _bootstraps, "plan": _plan}.get(store.tab, _explore)(store)


def _written(scene: Scenario) -> str:
    return f"Scenario.of({pformat(scene.model_dump(mode='json'), width=110, sort_dicts=False, compact=True)})"


def _explore(store: Store) -> str:
    scene, axis = store.scene, store.axis
    values = list(range(scene.iterations + 1)) if axis == "iteration" else axis_values(scene, store.origin, axis)
    trials = SCENE_TRIALS if axis == "iteration" else CURVE_TRIALS

    def studies(name: str) -> str:
        board = f'print(sweep({name}, vary={{"seed": [{name}.seed]}}, trials={SCENE_TRIALS}).to_string())\n'
        curves = f"print(sweep({name}, vary={ {axis: values}!r}, trials={trials}).to_string())\n"
        return board + curves * bool(values)

    pinned = f"\n# The same for scene A\npinned = {_written(store.pinned)}\n{studies('pinned')}" if store.pinned else ""
    return f"""\
from engine import Scenario, bcrb, locate, simulate, sweep
from engine.noise import estimator_rng

scene = {_written(scene)}

# This draw
ranges, truth = simulate(scene)
print("truth", truth.position, "bound", bcrb(scene))
for method in scene.methods:
    estimate = locate(ranges, scene.assumptions, method, rng=estimator_rng(scene.seed), labels=truth.labels)
    print(method, estimate.position, estimate.status)

# The scoreboard{" and the curves" * bool(values)}
{studies("scene")}{pinned}"""


def _inside_vbl(store: Store) -> str:
    return f"""\
import math

from engine import Scenario, simulate
from engine.estimators.vbl import vbl
from engine.noise import estimator_rng

scene = {_written(store.scene)}

ranges, truth = simulate(scene)
estimate = vbl(ranges, scene.assumptions, scene, estimator_rng(scene.seed), record=True, tolerance=-math.inf)
history = estimate.trace  # also holds range_nlos, channels and anchor_weights
for step, elbo in enumerate(history.elbo, 1):
    error, sample_size = math.dist(estimate.path[step], truth.position), 1 / (history.weights[step] ** 2).sum()
    print(f"iteration {{step}}: error {{error:.3g}} m, effective sample size {{sample_size:.3g}}, ELBO {{elbo:.6g}}")
"""


def _bootstraps(store: Store) -> str:
    shown = store.choices.get("bootstraps.shown", BOOTSTRAPS)
    method = "tau" if store.choices.get("bootstraps.method") == "tau" else "mm"
    return f"""\
from engine import Scenario, locate, simulate
from engine.noise import estimator_rng

scene = {_written(store.scene)}

# The coverage study depends on no scene: `rangelab coverage` runs it.
ranges, truth = simulate(scene)
for bootstrap in {[name for name in BOOTSTRAPS if isinstance(shown, list | dict) and name in shown]!r}:
    assumptions = scene.replace(bootstrap=bootstrap).assumptions
    estimate = locate(ranges, assumptions, {method!r}, rng=estimator_rng(scene.seed))
    print(bootstrap, estimate.position, estimate.region.area(0.9) if estimate.region else estimate.message)
"""


def _plan(store: Store) -> str:
    return f"""\
from engine import Scenario
from engine.planning import FloorMap, Summary, check_by_simulation

scene = {_written(store.scene)}

plan = FloorMap(scene)
print("bound", plan.summary)
print("one anchor down", Summary.of(plan.worst_failure, scene.goal))
*_, check = check_by_simulation(scene)
print("simulated", check.summary)
"""
