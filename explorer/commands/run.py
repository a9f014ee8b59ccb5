"""`rangelab run`."""

import json
import math
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from explorer.arguments import (
    MethodsOption,
    OutOption,
    PluginOption,
    SceneArgument,
    SetOption,
    check_outputs,
    choose_methods,
    load_scene,
)
from explorer.writing import write

if TYPE_CHECKING:
    from engine import Scenario


def run(
    scene: SceneArgument,
    methods: MethodsOption = None,
    as_json: Annotated[bool, typer.Option("--json", help="Write JSON instead of a table.")] = False,
    trial: Annotated[int, typer.Option(min=0, max=2**53, metavar="N", help="Which of the seed's draws.")] = 0,
    settings: SetOption = None,
    plugin: PluginOption = None,
    out: OutOption = None,
) -> None:
    """Draw a scene's ranges once, and locate the target with each method."""
    loaded = load_scene(scene, settings)
    check_outputs(out, inputs=[Path(scene), *(plugin or [])])
    with redirect_stdout(sys.stderr):  # a plug-in may print
        result = _solve(loaded, choose_methods(loaded.methods, methods, plugin), trial)
    write((json.dumps(result, indent=2, allow_nan=False) if as_json else _table(result)) + "\n", out)


def _solve(scene: "Scenario", methods: list[str], trial: int) -> dict[str, Any]:
    from engine.bounds import bcrb
    from engine.estimators.registry import METHODS
    from engine.noise import estimator_rng
    from engine.simulation import simulate
    from engine.studies.outcomes import LEVEL
    from engine.studies.trials import attempt, score_region

    ranges, truth = simulate(scene, trial)
    rng, assumptions = estimator_rng(scene.seed, trial), scene.assumptions
    estimates = {}
    for method in (METHODS[name] for name in methods):
        estimate, seconds = attempt(method, ranges, assumptions, assumptions.default_options, rng, truth.labels)
        level, area = score_region(estimate, truth.position)
        estimates[method.name] = {
            "position": _finite(estimate.position),
            "status": estimate.status,
            "message": estimate.message,
            "error": _finite(math.dist(estimate.position, truth.position)),
            "covariance": _finite(estimate.covariance),
            "area": _finite(area),
            "inside": None if math.isnan(level) else bool(level <= LEVEL),
            "second_position": _finite(estimate.second_position),
            "link_nlos": _finite(estimate.link_nlos),
            "ms": 1000 * seconds,
            "uses_prior": method.uses_prior,
            "knows_labels": method.knows_labels,
        }
    return {"truth": truth.position.tolist(), "bcrb": _finite(bcrb(scene)), "estimates": estimates}


def _finite(numbers: Any) -> Any:
    """JSON has no NaN: what does not exist is null."""
    import numpy as np

    array = np.asarray(numbers, dtype=float)
    return array.tolist() if np.isfinite(array).all() else None


def _table(result: dict[str, Any]) -> str:
    from engine.estimators.registry import METHODS

    bound = result["bcrb"] or 1
    decimals = min(max(2, 2 - math.floor(math.log10(bound))), 9)  # three figures of the bound

    def metres(*lengths: float) -> list[str]:
        return [f"{length:.{decimals}f}" for length in lengths]

    rows = [
        ["method", "x (m)", "y (m)", "error (m)", "90% area (m²)", "holds truth", "note"],
        ["truth", *metres(*result["truth"]), "", "", "", ""],
    ]
    for name, each in result["estimates"].items():
        place = metres(*each["position"], each["error"]) if each["error"] is not None else ["-"] * 3
        region = ["", ""] if each["area"] is None else [*metres(each["area"]), "yes" if each["inside"] else "no"]
        second = "or at ({}, {})".format(*metres(*each["second_position"])) if each["second_position"] else ""
        notes = [METHODS[name].advantage, each["status"] * (each["status"] != "ok"), second, each["message"]]
        rows.append([name, *place, *region, "; ".join(filter(None, notes))])
    rows.append(["√BCRB", "", "", *metres(result["bcrb"] or math.nan), "", "", "the bound on the RMSE over many draws"])
    first, *widths, _ = (max(map(len, column)) for column in zip(*rows, strict=True))
    lines = ([name.ljust(first), *map(str.rjust, cells, widths), note] for name, *cells, note in rows)
    return "\n".join("  ".join(line).rstrip() for line in lines)
