"""One draw of the scene, solved and turned into layers. This runs off the event loop."""

from collections.abc import Iterable
from dataclasses import dataclass
from statistics import median_high

import numpy as np
from bokeh.palettes import interp_palette

from engine import Estimate, Ranges, Scenario, simulate
from engine.arrays import Floats
from engine.bounds import bound_covariance
from engine.estimators.registry import METHODS
from engine.noise import estimator_rng
from engine.regions import Ellipse
from engine.simulation import Truth
from engine.studies.trials import attempt
from explorer.figures.style import BLOCKED, CLEAR, style_of
from explorer.live.feed import Columns
from explorer.views.drawing import circles, lines, points

BOOTSTRAPPED = ("mm", "tau")
CONTOUR_LEVELS = [step / 10 for step in range(1, 10)]
MAX_CIRCLES = 120
_LINK_COLOURS = np.array(interp_palette((CLEAR, BLOCKED), 21))


@dataclass(frozen=True)
class Request:
    scene: Scenario
    show_truth: bool
    show_circles: bool


@dataclass(frozen=True)
class Frame:
    request: Request
    estimates: dict[str, Estimate]
    errors: dict[str, float]
    bound: float
    layers: dict[str, Columns]
    focus: Floats  # (n, 2) what the close-up should show


def is_live(scene: Scenario, name: str) -> bool:
    """Whether the method can follow a drag. The others run on release."""
    return METHODS[name].live and (name not in BOOTSTRAPPED or scene.bootstrap in ("rspb", "frb"))


def solve(request: Request, methods: Iterable[str], known: dict[str, Estimate] | None = None) -> Frame:
    scene = request.scene
    ranges, truth = simulate(scene)
    rng, assumptions = estimator_rng(scene.seed), scene.assumptions
    estimates = dict(known or {})
    for name in methods:
        estimates[name], _ = attempt(METHODS[name], ranges, assumptions, assumptions.default_options, rng, truth.labels)
    solved = {name: estimates[name] for name in scene.methods if name in estimates and estimates[name].solved}

    bound = bound_covariance(scene)
    guesses = [*(estimate.position for estimate in solved.values()), np.array([scene.target.x, scene.target.y])]
    centre = truth.position if request.show_truth else guesses[0]
    [bound_ring] = Ellipse(centre, bound).outline(0.9)
    layers = {
        "estimates": _estimates(solved),
        "links": _links(ranges, centre, solved),
        "node_links": _node_links(scene, ranges),
        "circles": _range_circles(ranges, centre) if request.show_circles else {},
        "bound": lines([bound_ring] if request.show_truth else []),
        **_regions(solved),
        **_particles(solved.get("vbl")),
        **_truth(truth if request.show_truth else None),
    }
    errors = {name: float(np.hypot(*(estimate.position - truth.position))) for name, estimate in solved.items()}
    return Frame(request, estimates, errors, float(np.trace(bound) ** 0.5), layers, _focus(centre, bound_ring, layers))


def _estimates(solved: dict[str, Estimate]) -> Columns:
    places = [(name, estimate.position, 1.0) for name, estimate in solved.items()]
    places += [(name, each.second_position, 0.5) for name, each in solved.items() if each.second_position is not None]
    x, y = np.reshape([place for _, place, _ in places], (-1, 2)).T
    names = [name for name, _, _ in places]
    return {
        "x": x,
        "y": y,
        "method": names,
        "label": [METHODS[name].label + " (knows the labels)" * METHODS[name].knows_labels for name in names],
        "colour": [style_of(name).colour for name in names],
        "marker": [style_of(name).marker for name in names],
        "alpha": [alpha for _, _, alpha in places],
    }


def _links(ranges: Ranges, end: Floats, solved: dict[str, Estimate]) -> Columns:
    """Tinted by the first method that says how likely each is to be blocked."""
    heard = ranges.counts > 0
    opinions = (e.link_nlos for name, e in solved.items() if e.link_nlos is not None and not METHODS[name].knows_labels)
    blocked = np.nan_to_num(next(opinions, np.zeros(len(heard)))[heard])
    x, y = ranges.anchors[heard].T
    colours = _LINK_COLOURS[np.rint(20 * blocked).astype(int)].tolist()
    return {"x0": x, "y0": y, "x1": np.full_like(x, end[0]), "y1": np.full_like(y, end[1]), "colour": colours}


def _node_links(scene: Scenario, ranges: Ranges) -> Columns:
    """The ranges by which the cooperating nodes locate themselves."""
    nodes, ends = np.nonzero(scene.network.heard[:-1, :-1]) if scene.nodes else np.empty((2, 0), int)
    return lines(list(np.stack([ranges.anchors[len(scene.anchors) + nodes], ranges.anchors[ends]], axis=1)))


def _range_circles(ranges: Ranges, centre: Floats) -> Columns:
    """The more there are, the fainter."""
    every = slice(None, None, len(ranges.values) // MAX_CIRCLES + 1)
    owners = ranges.anchor_index[every]
    radii = np.sqrt(np.maximum(np.maximum(ranges.values[every], 0) ** 2 - ranges.heights[owners] ** 2, 0))
    alphas = np.full(len(radii), 2 / (len(radii) + 5) ** 0.5)
    return lines(circles(ranges.anchors[owners], radii, centre), alpha=alphas)


def _regions(solved: dict[str, Estimate]) -> dict[str, Columns]:
    """A bootstrap's contours in 10% steps; any other method's 90% region."""
    rings: dict[str, list[tuple[str, Floats]]] = {"contours": [], "regions": []}
    for name, estimate in solved.items():
        if estimate.region is not None and name != "prior":  # the map draws the prior’s circle
            layer, levels = ("contours", CONTOUR_LEVELS) if name in BOOTSTRAPPED else ("regions", [0.9])
            rings[layer] += [(name, ring) for level in levels for ring in estimate.region.outline(level)]
    return {
        layer: lines([ring for _, ring in drawn], colour=[style_of(name).colour for name, _ in drawn])
        for layer, drawn in rings.items()
    }


def _particles(vbl: Estimate | None) -> dict[str, Columns]:
    if vbl is None:
        return {"particles": {}, "anchor_particles": {}}
    return {
        "particles": _cloud(vbl.samples, vbl.weights, largest=26),
        "anchor_particles": _cloud(vbl.anchor_samples, vbl.anchor_weights, largest=7),
    }


def _cloud(samples: Floats | None, weights: Floats | None, largest: float) -> Columns:
    """A particle's area grows with its weight."""
    if samples is None or weights is None:
        return {}
    x, y = samples.reshape(-1, 2).T
    relative = (weights / weights.max(axis=-1, keepdims=True)).ravel()
    shrink = min(1, (40 / weights.shape[-1]) ** 0.25)
    return {"x": x, "y": y, "size": shrink * (4 + (largest - 4) * np.sqrt(relative)), "weight": weights.ravel()}


def _truth(truth: Truth | None) -> dict[str, Columns]:
    if truth is None:
        return {"truth": {}, "true_anchors": {}}
    return {"truth": points(truth.position), "true_anchors": points(truth.anchors)}


def _focus(centre: Floats, bound_ring: Floats, layers: dict[str, Columns]) -> Floats:
    """The bound's ellipse, the first estimate, most of the others, and whatever else is no further away."""
    estimates = np.column_stack([layers["estimates"]["x"], layers["estimates"]["y"]])
    rings = [np.concatenate([[], *layers["regions"][axis], *layers["contours"][axis]]) for axis in ("xs", "ys")]
    others = np.vstack([estimates, np.column_stack(rings)])
    reach = max(
        4 * np.abs(bound_ring - centre).max(), 1.1 * median_high(np.abs(estimates - centre).max(axis=1).tolist() or [0])
    )
    return np.vstack([bound_ring, estimates[:1], others[np.abs(others - centre).max(axis=1) < reach]])
