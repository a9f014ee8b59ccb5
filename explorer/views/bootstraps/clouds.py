"""One draw of the scene under each bootstrap, as layers. This runs off the event loop."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from engine import Scenario, locate, simulate
from engine.arrays import Floats
from engine.noise import estimator_rng
from explorer.live.feed import Layers
from explorer.views.drawing import lines, points
from explorer.views.explore.frame import CONTOUR_LEVELS

_MOST_DOTS = 500


@dataclass(frozen=True)
class Request:
    scene: Scenario
    method: str
    bootstraps: tuple[str, ...]
    show_truth: bool


@dataclass(frozen=True)
class Cloud:
    area: float | None  # of the 90% region
    message: str
    layers: Layers
    extent: Floats  # (n, 2) what its panel should show


def solve(request: Request, bootstraps: Iterable[str]) -> dict[str, Cloud]:
    """Every bootstrap meets the same ranges, the same fit and the same random numbers."""
    scene = request.scene
    ranges, truth = simulate(scene)
    truths = np.array([truth.position] if request.show_truth else []).reshape(-1, 2)
    clouds = {}
    for name in bootstraps:
        options = scene.assumptions.default_options.model_copy(update={"bootstrap": name})
        estimate = locate(ranges, scene.assumptions, request.method, options, estimator_rng(scene.seed))
        region = estimate.region
        rings = [ring for level in CONTOUR_LEVELS for ring in region.outline(level)] if region else []
        places = np.array([estimate.position] if estimate.solved else []).reshape(-1, 2)
        layers = {
            f"{name}-contours": lines(rings),
            f"{name}-replicates": {} if estimate.samples is None else points(estimate.samples[:_MOST_DOTS]),
            f"{name}-estimate": points(places),
            f"{name}-truth": points(truths),
        }
        message = estimate.message or ("" if region else "Raise the number of replicates to see contours.")
        clouds[name] = Cloud(region.area(0.9) if region else None, message, layers, np.vstack([places, truths, *rings]))
    return clouds
