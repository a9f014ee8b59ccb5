"""Every fix on a map, and one fix close up."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from bokeh.models import MultiLine, Patches, Scatter, Segment, Text

from engine.arrays import Floats
from engine.logs import Log
from engine.logs.results import FLAGGED
from explorer.figures.style import ANCHOR, BLOCKED, CLEAR, INK, TRUTH, style_of
from explorer.live.canvas import Canvas, Gesture
from explorer.live.feed import Layers
from explorer.live.visitor import Visitor
from explorer.views.drawing import ALONG, AT, circles, lines, points, truth_mark
from explorer.views.your_data.work import Result

MOST_DOTS = 20_000


@dataclass(frozen=True)
class FixPicture:
    layers: Layers
    focus: Floats  # (n, 2) what the close-up should show
    caption: str


class Maps:
    def __init__(self, visitor: Visitor, on_gesture: Callable[[Gesture], None]) -> None:
        self.overview = Canvas(visitor, "Fixes", on_gesture, name="log-map")
        self.feed = self.overview.feed
        self.close_up = Canvas(visitor, "One fix", feed=self.feed)
        for canvas, close in [(self.overview, False), (self.close_up, True)]:
            add = canvas.add
            ring = MultiLine(**ALONG, line_color="colour", line_alpha=0.9 if close else 0.45, line_width=1.3)
            add("circles", ring, legend="Range less its offset; red if blocked")
            if close:
                shading = Patches(**ALONG, fill_color="colour", fill_alpha=0.12, line_color="colour", line_alpha=0.6)
                add("contours", shading, legend="Regions: 10%, 30% … 90%")
            else:
                link = Segment(x0="x0", y0="y0", x1="x1", y1="y1", line_color="colour", line_width=2)
                add("links", link, legend="Link; red if blocked")
                add("truths", Scatter(**AT, size=4, fill_color=TRUTH, line_color=None), legend="Truth")
                dots = Scatter(**AT, size=6, fill_color="colour", fill_alpha="fill", line_color="colour")
                add("fixes", dots, legend="Fix; hollow if ambiguous", source_name="log-fixes")
            chosen = Scatter(**AT, size=13, marker="marker", fill_color="colour", fill_alpha="fill", line_color=INK)
            add("chosen", chosen, legend="Chosen fix", source_name="log-chosen")
            if close:
                add("truth", truth_mark(18), legend="Truth")
        anchor = Scatter(
            **AT, size=24, marker="triangle", fill_color=ANCHOR, fill_alpha="fill", line_color=ANCHOR,
            line_alpha="alpha", line_width=2,
        )  # fmt: skip
        self.overview.add("anchors", anchor, handle=True, legend="Anchor", source_name="log-anchors")
        label = Text(**AT, text="name", text_color=INK, text_font_size="0.9em", text_align="center", y_offset=-16)
        self.overview.add("anchors", label, level="overlay")

    def show_anchors(self, log: Log, off: set[str]) -> None:
        on = np.array([name not in off for name in log.anchor_names], dtype=float)
        names = [name[:30] for name in log.anchor_names]
        self.feed.send(
            {"anchors": {**points(log.anchors), "name": names, "fill": 0.15 * on, "alpha": 0.25 + 0.75 * on}}
        )

    def show_fixes(self, result: Result, refit: bool) -> None:
        solution, step = result.solution, 1 + len(result.log.fix_names) // MOST_DOTS
        solved = np.flatnonzero(np.isfinite(solution.positions[:, 0]))[::step]
        positions = solution.positions[solved]
        look = {
            "colour": [style_of(solution.method).colour] * len(solved),
            "fill": 0.6 * (solution.statuses[solved] == "ok"),
        }
        truths = points(result.truth.positions[::step]) if result.truth else {}
        self.feed.send({"fixes": {**points(positions), **look}, "truths": truths})
        if refit:  # a few wild fixes should not shrink the rest
            bulk = np.quantile(positions, [0.01, 0.99], axis=0) if len(positions) else positions
            self.overview.fit(np.vstack([result.log.anchors, bulk]))

    def show_fix(self, picture: FixPicture) -> None:
        self.feed.send(picture.layers)
        self.close_up.fit(picture.focus, margin=0.45)


def picture_fix(request: tuple[Result, int]) -> FixPicture:
    result, fix = request
    log, solution = result.log, result.solution
    estimate, own = solution.estimate(fix), solution.links.of_fix(fix)
    heard, ranges = solution.links.anchor_index[own], solution.links.values[own]
    if site := solution.site:
        ranges = site.distances(ranges, site.anchor_offsets[heard])
    anchors, blocked = log.anchors[heard], solution.link_nlos[own] >= FLAGGED
    above = 0.0 if log.heights is None else log.heights[heard] - solution.height
    radii = np.sqrt(np.maximum(np.maximum(ranges, 0) ** 2 - above**2, 0))
    colours, style = [BLOCKED if each else CLEAR for each in blocked], style_of(solution.method)

    places = np.array([p for p in (estimate.position, estimate.second_position) if p is not None])
    places = places[np.isfinite(places[:, 0])]
    truth = result.truth.positions[[fix]] if result.truth else np.empty((0, 2))
    truth = truth[np.isfinite(truth[:, 0])]
    region = estimate.region
    rings = [ring for level in (0.9, 0.7, 0.5, 0.3, 0.1) for ring in region.outline(level)] if region else []
    centre = places[0] if len(places) else log.anchors.mean(axis=0)
    around = circles(anchors, radii, centre)
    ends = np.tile(estimate.position, (len(heard), 1))
    layers = {
        "circles": lines(around, colour=colours),
        "links": {"x0": anchors[:, 0], "y0": anchors[:, 1], "x1": ends[:, 0], "y1": ends[:, 1], "colour": colours},
        "contours": lines(rings, colour=[style.colour] * len(rings)),
        "chosen": {
            **points(places),
            "colour": [style.colour] * len(places),
            "marker": [style.marker] * len(places),
            "fill": np.array([1, 0.25])[: len(places)],
        },
        "truth": points(truth),
    }
    focus = np.vstack([places, truth, *rings]) if len(places) else np.vstack([log.anchors, *around])

    parts = [f"Fix {log.fix_names[fix][:60]}: {estimate.status}", estimate.message.rstrip(".")]
    if len(places) and len(truth):
        parts.append(f"{np.hypot(*(places[0] - truth[0])):.2f} m from the truth ★")
    if blocked.any():
        parts.append("blocked: " + ", ".join(log.anchor_names[i][:30] for i in heard[blocked][:8]))
    return FixPicture(layers, focus, " · ".join(filter(None, parts)))
