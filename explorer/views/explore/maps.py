"""The map and its close-up."""

import numpy as np
from bokeh.models import MultiLine, Patches, Scatter, Segment

from engine.arrays import Floats
from explorer.figures.curves import series_label
from explorer.figures.style import ANCHOR, CLEAR, INK, style_of
from explorer.live.canvas import Canvas
from explorer.live.visitor import Visitor
from explorer.views.drawing import ALONG, AT, square_metres, truth_mark
from explorer.views.explore.frame import BOOTSTRAPPED, Frame
from explorer.views.scene_map import SceneMap


class Maps:
    def __init__(self, visitor: Visitor) -> None:
        self.scene = SceneMap(visitor, name="map")
        overview = self.scene.canvas
        self.feed = overview.feed
        self.close_up = Canvas(visitor, "Close-up", feed=self.feed)
        self._box: Floats | None = None  # relative to the prior's centre, so that it follows a dragged target
        self._shown = np.empty((0, 2))

        particle = {"size": "size", "fill_color": style_of("vbl").colour, "line_color": None}
        for canvas, size in [(overview, 7), (self.close_up, 14)]:
            add, close = canvas.add, canvas is self.close_up
            add("circles", MultiLine(**ALONG, line_color=ANCHOR, line_alpha="alpha", line_width=1), legend="Range")
            if close:
                contour = Patches(**ALONG, fill_color="colour", fill_alpha=0.05, line_color="colour", line_alpha=0.45)
                add("contours", contour, legend="Bootstrap contours, 10% steps")
                add("bound", MultiLine(**ALONG, line_color=INK, line_width=2, line_dash="dashed"), legend="BCRB, 90%")
                add("particles", Scatter(**AT, **particle, fill_alpha=0.3), legend="VBL particles")
            else:
                add("node_links", MultiLine(**ALONG, line_color=CLEAR, line_width=1.2), legend="A node’s link")
                link = Segment(x0="x0", y0="y0", x1="x1", y1="y1", line_color="colour", line_width=2.5)
                add("links", link, legend="Link; red if blocked")
                add("anchor_particles", Scatter(**AT, **particle, fill_alpha=0.4), legend="VBL particles")
                add("true_anchors", truth_mark(6, "circle"), level="overlay")
            add("regions", MultiLine(**ALONG, line_color="colour", line_width=2 if close else 1), legend="90% regions")
            colours = {"fill_color": "colour", "fill_alpha": "alpha", "line_color": "white"}
            estimate = Scatter(**AT, size=size, marker="marker", **colours)
            add("estimates", estimate, legend={"field": "label"}, source_name="estimates")
            add("truth", truth_mark(size + 6), legend="Truth")
        self.scene.add_scene_layers()

    def show(self, frame: Frame) -> None:
        self.feed.send(frame.layers)
        target = frame.request.scene.target
        centre = np.array([target.x, target.y])
        wanted = np.array([frame.focus.min(axis=0), frame.focus.max(axis=0)]) - centre
        if self._box is None or not _suits(self._box, wanted):
            self._box = wanted + 0.08 * np.ptp(wanted, axis=0).max() * np.array([[-1], [1]])
        if not np.array_equal(self._shown, self._box + centre):
            self._shown = self._box + centre
            self.close_up.fit(self._shown, margin=0)


def close_up_key(frame: Frame, moving: bool) -> str:
    """Only what is drawn. Areas wait for the release, since new text on each frame would slow a drag."""
    layers, request = frame.layers, frame.request
    shaded = [each.region for name, each in frame.estimates.items() if name in BOOTSTRAPPED and each.region]
    areas = " and ".join("… m²" if moving else square_metres(region.area(0.9)) for region in shaded)
    parts = {
        "★ truth": request.show_truth,
        "dashes: bound": request.show_truth,
        "lines: 90% regions": layers["regions"]["xs"],
        "dots: particles": layers["particles"],
        f"shading: {series_label(request.scene.bootstrap)}, {areas}": shaded,
    }
    return " · ".join(part.replace(" ", "\u00a0") for part, drawn in parts.items() if drawn)


def _suits(box: Floats, wanted: Floats) -> bool:
    """The close-up stays still until the picture spills over it, or shrinks to less than half of it."""
    size = np.ptp(box, axis=0).max()
    spill = max((box[0] - wanted[0]).max(), (wanted[1] - box[1]).max())
    return bool(spill < 0.04 * size and np.ptp(wanted, axis=0).max() > 0.45 * size)
