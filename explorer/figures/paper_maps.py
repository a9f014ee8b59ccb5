"""The papers' figures that show one draw on a map."""

from typing import Any

import numpy as np
from bokeh.plotting import figure

from engine import InputError, Scenario, locate, simulate
from engine.arrays import Floats
from engine.noise import estimator_rng
from engine.regions import Ellipse
from explorer.figures.style import ANCHOR, CLEAR, INK, TRUTH, style_of

CLOSE_UP_METRES = 700  # the same in both RSPB figures, so that their areas can be compared


def geometry(scene: Scenario) -> list[figure]:
    """VBL paper, Fig. 1: the anchors and the target, with their uncertainties."""
    _, truth = simulate(scene)
    anchors, centre = scene.layout.anchors, np.array([scene.target.x, scene.target.y])
    plot = _map(x_range=(-165, 165), y_range=(-150, 215))
    links = [np.array([anchor, truth.position]) for anchor in truth.anchors]
    plot.multi_line(**_rings(links), color=CLEAR, name="links", legend_label="Link")
    beliefs = zip([*anchors, centre], [*scene.layout.variances, scene.target.variance], strict=True)
    circles = [Ellipse(mean, variance * np.eye(2)).outline(0.9)[0] for mean, variance in beliefs]
    plot.patches(**_rings(circles), color=ANCHOR, fill_alpha=0.12, name="priors", legend_label="Prior, 90% region")
    _anchors(plot, scene, "Anchor, as believed", lift=16)
    plot.scatter(*truth.anchors.T, size=4, color="black", name="true anchors", legend_label="Anchor, in one draw")
    _truth(plot, truth.position, "Target, in one draw")
    return [plot]


def bootstrap_contours(scene: Scenario) -> list[figure]:
    """RSPB paper, Figs. 1 and 2: the MM-estimate and its contours in 10% steps, from afar and from close by."""
    ranges, truth = simulate(scene)
    estimate = locate(ranges, scene.assumptions, "mm", rng=estimator_rng(scene.seed))
    if estimate.region is None:
        raise InputError(f"This draw gives no contours. {estimate.message}")
    rings = [(step, ring) for step in range(1, 10) for ring in estimate.region.outline(step / 10)]
    contours = _rings([ring for _, ring in rings]) | {"label": [f"{step}0%" for step, _ in rings]}
    middle = (truth.position + estimate.position) / 2
    reach = max(CLOSE_UP_METRES / 2, np.abs(truth.position - estimate.position).max())
    x_range, y_range = ((each - reach, each + reach) for each in middle)
    error, area = np.hypot(*(estimate.position - truth.position)), estimate.region.area(0.9)

    overview = _map(title=f"NLOS ratio {scene.nlos_ratio:g}", x_range=(-300, 5300), y_range=(-100, 5500))
    close_up = _map(title=f"Error {error:.0f} m, 90% area {area:,.0f} m²", x_range=x_range, y_range=y_range)
    _anchors(overview, scene, "Fixed terminal", lift=9)
    colour, marker = style_of("mm")
    for plot, size in ((overview, 7), (close_up, 12)):
        plot.multi_line("xs", "ys", source=contours, color=colour, name="contours", legend_label="RSPB, 10% steps")
        look = {"marker": marker, "size": size, "fill_color": colour, "line_color": "black"}
        plot.scatter(*estimate.position, **look, name="estimate", legend_label="MM-estimate")
        _truth(plot, truth.position, "True position", size + 4)
    return [overview, close_up]


def _map(**options: Any) -> figure:
    return figure(x_axis_label="x (m)", y_axis_label="y (m)", match_aspect=True, **options)


def _rings(rings: list[Floats]) -> dict[str, Any]:
    return {"xs": [ring[:, 0] for ring in rings], "ys": [ring[:, 1] for ring in rings]}


def _anchors(plot: figure, scene: Scenario, label: str, lift: int) -> None:
    x, y = scene.layout.anchors.T
    source = {"x": x, "y": y, "name": [anchor.name for anchor in scene.anchors]}
    plot.scatter("x", "y", source=source, marker="triangle", size=10, color=ANCHOR, name="anchors", legend_label=label)
    plot.text("x", "y", "name", source=source, color=INK, text_font_size="12px", text_align="center", y_offset=-lift)


def _truth(plot: figure, position: Floats, label: str, size: int = 14) -> None:
    plot.scatter(*position, marker="star", size=size, color=TRUTH, line_color="black", name="truth", legend_label=label)
