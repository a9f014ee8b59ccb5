"""A HoloViews chart that is redrawn in place."""

from collections.abc import Callable
from typing import Any

import holoviews as hv
import panel as pn


class LivePlot:
    """It is built by the first `redraw`, so that a page need not wait for a chart that has no numbers yet."""

    def __init__(self, draw: Callable[[], hv.Element], **parameters: Any) -> None:
        self._draw, self._changed = draw, hv.streams.Counter()
        self.layout = pn.Column(sizing_mode="stretch_both", margin=(0, 8, 0, 0), **parameters)

    def redraw(self) -> None:
        if self.layout.objects:
            self._changed.event(counter=self._changed.counter + 1)
        else:
            chart = hv.DynamicMap(lambda counter: self._draw().opts(responsive=True), streams=[self._changed])
            self.layout.append(pn.pane.HoloViews(chart, sizing_mode="stretch_both", linked_axes=False, margin=0))
