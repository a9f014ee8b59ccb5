"""A player over VBL's iterations, and six figures that follow it and the scene."""

import math
from functools import partial
from typing import Any

import numpy as np
import panel as pn
import panel_material_ui as pmui
from bokeh.models import Line, Scatter, Segment
from bokeh.palettes import interp_palette
from bokeh.transform import linear_cmap

from engine import Scenario
from explorer.figures.style import ANCHOR, BLOCKED, CLEAR
from explorer.live.canvas import Canvas
from explorer.live.visitor import Visitor
from explorer.live.work import Latest
from explorer.views.base import View, card, grid, row
from explorer.views.drawing import AT, truth_mark
from explorer.views.inside_vbl.charts import CHARTS, ELBO, LABELS, MIXTURE, SAMPLE_SIZE, VBL
from explorer.views.inside_vbl.replay import Picture, Replay
from explorer.views.scene_map import SceneMap
from explorer.widgets.text import text

_PLAYER = {"& .MuiIconButton-root": {"color": "primary.main"}}


class InsideVbl(View):
    def __init__(self, visitor: Visitor) -> None:
        super().__init__(visitor)
        self._map = SceneMap(visitor, tools=["move"], name="vbl-map")
        self._feed = self._map.canvas.feed
        self._close_up = Canvas(visitor, "The target’s particles", feed=self._feed)
        self._add_layers()
        self._pictures = Latest(visitor, self._paint, self._show)
        self._replay: Replay | None = None
        self._focus = np.empty((0, 2))
        self._painted: set[str] = set()

        last = self.store.scene.iterations
        self._player = pmui.Player(
            end=last,
            value=last,
            interval=400,
            loop_policy="loop",
            variant="minimal",
            width=240,
            sx=_PLAYER,
            align="center",
        )
        self._player.param.watch(lambda _: self._ask(), "value")
        plain = {"variant": "text", "size": "small", "align": "center", "margin": 0, "sx": {"textTransform": "none"}}
        steps = [
            pmui.Button(label=label, on_click=partial(self._step, by), **plain)
            for label, by in [("Start", -math.inf), ("Back", -1), ("Step", 1)]
        ]
        self._summary = text("", align="center", min_width=200)
        hint = partial(text, kind="hint", margin=(0, 10, 4, 10))
        self._map_key, self._labels_key, self._mixture_key = hint(), hint(), hint()
        keys = {
            LABELS.title: self._labels_key,
            MIXTURE.title: self._mixture_key,
            SAMPLE_SIZE.title: hint("Solid: the target · dashes: the anchors, on average"),
            ELBO.title: hint("What VBL maximises: no step can lower it"),
        }
        labels, mixture, sample_size, elbo = (
            card(chart.title, pn.pane.Bokeh(chart.live(self._feed), margin=0), keys[chart.title]) for chart in CHARTS
        )
        target = card(
            "The target’s particles (m)",
            pn.pane.Bokeh(self._close_up.figure, margin=0),
            hint("Area: weight · ◆ estimate, its path and 90% ellipse · ★ truth"),
        )
        anchors = card("The anchors’ particles (m)", pn.pane.Bokeh(self._map.canvas.figure, margin=0), self._map_key)
        self._layout = pn.Column(
            row(self._player, pn.Row(*steps, align="center"), self._summary, margin=(6, 8, 0, 8)),
            grid(
                target,
                anchors,
                labels,
                sample_size,
                elbo,
                mixture,
                columns="1fr 1fr 1fr",
                rows="minmax(0, 6fr) minmax(0, 5fr)",
                tight=True,
            ),
            sizing_mode="stretch_both",
        )

    def __panel__(self) -> pn.Column:
        return self._layout

    def refresh(self) -> None:
        self._map.refresh()
        player, last = self._player, self.store.scene.iterations
        if player.end != last:
            player.param.update(end=last, value=last)
        self._ask()

    def hide(self) -> None:
        self._player.direction = 0

    def figures(self) -> dict[str, Any]:
        maps = {"The target’s particles": self._close_up.snapshot, "The anchors’ particles": self._map.canvas.snapshot}
        return maps | {chart.title: partial(chart.snapshot, self._feed) for chart in CHARTS}

    def _add_layers(self) -> None:
        particle = {"size": "size", "fill_color": VBL, "fill_alpha": 0.35, "line_color": None}
        estimate = {"marker": "diamond", "fill_color": VBL, "line_color": "white"}
        add = self._close_up.add
        add("particles", Scatter(**AT, **particle), legend="Particles", source_name="vbl-particles")
        add("ellipse", Line(**AT, line_color=VBL, line_width=2), legend="90% ellipse")
        add("path", Line(**AT, line_color=ANCHOR, line_width=1.5, line_dash="dotted"), legend="Path")
        add("estimate", Scatter(**AT, size=17, **estimate), legend="Estimate", source_name="vbl-estimate")
        add("truth", truth_mark(20), legend="Truth")

        add, tint = self._map.canvas.add, linear_cmap("blocked", interp_palette((CLEAR, BLOCKED), 21), 0, 1)
        add(
            "links",
            Segment(x0="x", y0="y", x1="x1", y1="y1", line_color=tint, line_width=2),
            legend="Link; red if blocked",
        )
        add("anchor_particles", Scatter(**AT, **particle), legend="Particles")
        self._map.add_scene_layers()
        add("true_anchors", truth_mark(12), legend="True anchor", level="overlay")
        add("refined", Scatter(**AT, size=13, **estimate), legend="Refined anchor", level="overlay")

    def _step(self, by: float, _event: Any) -> None:
        player = self._player
        player.param.update(direction=0, value=int(min(max(player.value + by, 0), player.end)))

    def _ask(self) -> None:
        scene = self.store.scene
        self._pictures.want((scene, min(self._player.value, scene.iterations), self.store.show_truth))

    def _paint(self, wanted: tuple[Scenario, int, bool]) -> Picture:
        scene, step, show_truth = wanted
        if self._replay is None or self._replay.scene is not scene:
            self._replay = Replay(scene)
        return self._replay.picture(step, show_truth)

    def _show(self, picture: Picture) -> None:
        self._feed.send({**{layer: {} for layer in self._painted}, **picture.layers})
        self._painted = set(picture.layers)
        self._summary.object, self._mixture_key.object = picture.summary, picture.mixture
        self._labels_key.object = "A mark per range" + " · ▲ truly blocked · ● truly clear" * self.store.show_truth
        enlarged = f", offsets enlarged {picture.magnification}×" * (picture.magnification > 1)
        self._map.canvas.title = f"The anchors’ particles{enlarged}"
        self._map_key.object = f"△ as stated · ◆ refined · ★ truth{enlarged}"
        if picture.focus is not None and not np.array_equal(picture.focus, self._focus):
            self._focus = picture.focus
            self._close_up.fit(picture.focus, margin=0.14)
