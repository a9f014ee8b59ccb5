"""One recorded run of VBL, and the layers that show each of its iterations. This runs off the event loop."""

import math
from dataclasses import dataclass
from itertools import compress

import numpy as np

from engine import Scenario, simulate
from engine.arrays import Floats
from engine.estimators.vbl import History, vbl
from engine.noise import estimator_rng
from engine.regions import Ellipse
from explorer.live.feed import Columns, Layers
from explorer.views.drawing import points

MAX_ANCHOR_PARTICLES = 150  # drawn for each anchor
_BINS = 28


@dataclass(frozen=True)
class Picture:
    layers: Layers
    summary: str
    mixture: str = ""
    magnification: int = 1  # of the anchors' errors on the map
    focus: Floats | None = None  # (n, 2) what the close-up should show


class Replay:
    """The Explore tab's draw and particles, but with every iteration run, converged or not."""

    def __init__(self, scene: Scenario) -> None:
        self.scene = scene
        self._ranges, self._truth = simulate(scene)
        rng = estimator_rng(scene.seed)
        self._estimate = vbl(self._ranges, scene.assumptions, scene, rng, record=True, tolerance=-math.inf)

    def picture(self, step: int, show_truth: bool) -> Picture:
        estimate, ranges = self._estimate, self._ranges
        samples, anchor_samples, path = estimate.samples, estimate.anchor_samples, estimate.path
        if samples is None or anchor_samples is None or path is None:
            return Picture({}, f"VBL has no answer. {estimate.message}")
        history: History = estimate.trace
        weights, nlos, channel = history.weights[step], history.range_nlos[step], history.channels[step]
        anchor_paths = np.einsum("tip,ipx->tix", history.anchor_weights, anchor_samples)
        distances = np.hypot(np.linalg.norm(anchor_paths - path[:, None], axis=2), ranges.heights)
        residuals = ranges.values - distances[:, ranges.anchor_index]
        magnification = self._magnification()
        layers = {
            **self._target(samples, weights, path[: step + 1]),
            **self._anchors(anchor_samples, step, anchor_paths[step], path[step], magnification),
            **self._labels(nlos, show_truth),
            **self._mixture(residuals, step),
            **self._progress(step),
        }
        summary = f"Iteration {step} of {len(path) - 1}" if step else "The start: every particle weighs the same"
        if show_truth:
            layers["truth"] = points(self._truth.position)
            layers["true_anchors"] = points(ranges.anchors + magnification * (self._truth.anchors - ranges.anchors))
            summary += f" · error {math.dist(path[step], self._truth.position):.3g} m"
        parts = zip(("Clear", "Blocked"), channel.shares, channel.means, channel.stds, strict=True)
        mixture = " · ".join(
            f"{name} {share:.0%}: {_metres(mean)} ± {_metres(std)} m" for name, share, mean, std in parts
        )
        return Picture(
            layers, summary, mixture, magnification, np.vstack([samples, *[self._truth.position] * show_truth])
        )

    def _magnification(self) -> int:
        """So that the anchors' clouds are more than dots, but stay apart."""
        spread = math.sqrt(np.einsum("ijj->i", self._ranges.covariances).max() / 2)
        size = np.ptp(self._ranges.anchors, axis=0).max() / math.sqrt(len(self._ranges.anchors))
        room = size / (7 * spread) if spread else 0
        return max(factor for factor in (1, 2, 3, 5, 10, 20, 50, 100) if factor <= max(room, 1))

    def _target(self, samples: Floats, weights: Floats, path: Floats) -> Layers:
        offsets = samples - path[-1]
        [ring] = Ellipse(path[-1], offsets.T * weights @ offsets).outline(0.9)
        return {
            "particles": _cloud(samples, weights, whole=64),
            "ellipse": points(ring),
            "path": points(path),
            "estimate": points(path[-1]),
        }

    def _anchors(self, samples: Floats, step: int, refined: Floats, position: Floats, magnification: int) -> Layers:
        ranges, history = self._ranges, self._estimate.trace
        stated, heard = ranges.anchors, ranges.counts > 0
        weights = history.anchor_weights[step]
        clouds = stated[:, None] + magnification * (samples - stated[:, None])
        # An even selection shows the cloud's shape, and the heaviest show where its weight has gone.
        drawn = np.arange(weights.shape[1]) % math.ceil(weights.shape[1] / MAX_ANCHOR_PARTICLES) == 0
        drawn = drawn | (weights > 5 / weights.shape[1])
        blocked = np.bincount(ranges.anchor_index, history.range_nlos[step], len(stated))[heard] / ranges.counts[heard]
        ends = np.tile(position, (heard.sum(), 1))
        return {
            "links": {**points(stated[heard]), "x1": ends[:, 0], "y1": ends[:, 1], "blocked": blocked},
            "anchor_particles": _cloud(clouds[drawn], weights[drawn], whole=22),
            "refined": points(stated + magnification * (refined - stated)),
        }

    def _labels(self, nlos: Floats, show_truth: bool) -> Layers:
        """Each anchor that is heard has a column one unit wide."""
        ranges, scene = self._ranges, self.scene
        owners, heard = ranges.anchor_index, ranges.counts > 0
        within = (np.arange(len(nlos)) - ranges.starts[owners] + 0.5) / ranges.counts[owners]
        marks = np.column_stack([heard.cumsum()[owners] + 0.8 * (within - 0.5), nlos])
        everyone = [anchor.name for anchor in scene.anchors] + [node.name for node in scene.nodes]
        names = [name[:8] for name in compress(everyone, heard)]
        named = np.arange(0, len(names), math.ceil(len(names) / 10))
        truly = self._truth.labels.nlos
        groups = {"truly_clear": marks[~truly], "truly_blocked": marks[truly]} if show_truth else {"ranges": marks}
        return {
            **{layer: points(group) for layer, group in groups.items()},
            "names": {"x": named + 1.0, "y": np.full(len(named), -0.13), "name": [names[i] for i in named]},
            "dividers": {"x": np.arange(len(names) + 1) + 0.5},
            "labels_extent": points(np.array([[0.5, -0.13], [len(names) + 0.5, 1.0]])),
        }

    def _mixture(self, residuals: Floats, step: int) -> Layers:
        """The axes are those of the whole run, so that they stay still while it plays."""
        history: History = self._estimate.trace
        last = history.channels[-1]
        low = min(residuals.min(), last.means[0] - 3 * last.stds[0])
        edges = np.linspace(low, max(residuals.max(), last.means[0] + 3 * last.stds[0]), _BINS + 1)
        totals = np.histogram(residuals[step], edges)[0].astype(float)
        blocked = np.histogram(residuals[step], edges, weights=history.range_nlos[step])[0]
        x, channel = np.linspace(edges[0], edges[-1], 400), history.channels[step]
        densities = np.exp(-0.5 * ((x[:, None] - channel.means) / channel.stds) ** 2) / channel.stds
        curves = totals.sum() * (edges[1] - edges[0]) * channel.shares * densities / math.sqrt(2 * math.pi)
        tallest = max(np.histogram(each, edges)[0].max() for each in residuals)
        bars = {"left": edges[:-1], "right": edges[1:]}
        return {
            "clear_bars": {**bars, "bottom": np.zeros(_BINS), "top": totals - blocked},
            "blocked_bars": {**bars, "bottom": totals - blocked, "top": totals},
            "clear_curve": {"x": x, "y": curves[:, 0]},
            "blocked_curve": {"x": x, "y": curves[:, 1]},
            "mixture_extent": points(np.array([[edges[0], 0], [edges[-1], 1.1 * tallest]])),
        }

    def _progress(self, step: int) -> Layers:
        history: History = self._estimate.trace
        steps = np.arange(len(history.weights), dtype=float)
        of_anchors = 1 / (history.anchor_weights[:, self._ranges.counts > 0] ** 2).sum(axis=2)
        target = np.column_stack([steps, 1 / (history.weights**2).sum(axis=1)])
        anchors = np.column_stack([steps, of_anchors.mean(axis=1)])
        elbo = np.column_stack([steps[1:], history.elbo])
        return {
            "target_size": points(target),
            "anchor_size": points(anchors),
            "size_now": points(np.array([target[step], anchors[step]])),
            "size_extent": points(np.array([[0, 0], [steps[-1], self.scene.particles]])),
            "elbo": points(elbo),
            "elbo_now": points(elbo[max(step - 1, 0) : step]),
            "elbo_extent": points(np.array([[0, elbo[0, 1] - 0.01], [steps[-1], elbo[-1, 1] + 0.01]])),
        }


def _cloud(samples: Floats, weights: Floats, whole: float) -> Columns:
    """A particle with all the weight is `whole` pixels wide, so a cloud's total area hardly changes."""
    return {**points(samples), "size": 2.5 + whole * np.sqrt(weights), "weight": weights}


def _metres(value: float) -> str:
    return np.format_float_positional(value, precision=3, fractional=False, trim="-")
