from dataclasses import replace

import numpy as np

from engine.logs import locate_log
from explorer.views.your_data.maps import picture_fix
from explorer.views.your_data.work import Result
from tests.engine.logs.simulated import simulate_log


def test_clear_circles_pass_through_the_tag_though_the_ranges_are_stretched():
    log, truth = simulate_log(fixes=60, std=0.02, share=0)
    log = replace(log, values=1.1 * log.values + 0.5)
    circles = picture_fix((Result(log, locate_log(log), None, None), 0)).layers["circles"]
    for anchor, xs, ys in zip(log.anchors, circles["xs"], circles["ys"], strict=True):
        assert abs(np.hypot(xs[0] - anchor[0], ys[0] - anchor[1]) - np.hypot(*(truth[0] - anchor))) < 0.15
