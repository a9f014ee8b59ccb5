"""Feet are near enough to metres to pass for a tag outside the anchors, or for walls."""

import numpy as np
import pytest

from engine import InputError
from tests.engine.logs.simulated import ROOM, simulate_log

FOOT = 0.3048


def text_of(log, factor=1.0):
    rows = zip(log.fix_index, log.anchor_index, log.values * factor, strict=True)
    return "fix,anchor,range\n" + "".join(f"{fix},A{anchor + 1},{value:.4f}\n" for fix, anchor, value in rows)


@pytest.mark.parametrize(("fixes", "std"), [(1, 0.05), (3, 0.3), (12, 0.7)])
@pytest.mark.parametrize(("factor", "option"), [(1 / FOOT, "unit"), (FOOT, "anchor-unit")])
def test_feet_are_noticed_in_tiny_and_noisy_logs(read, fixes, std, factor, option):
    text = text_of(simulate_log(ROOM, fixes, std)[0], factor)
    with pytest.raises(InputError, match=f"give --{option} ft.*give --{option} m"):
        read(text)
    assert len(read(text, **{option.replace("-", "_"): "m"}).fix_names) == fixes


@pytest.mark.parametrize("fixes", [1, 12])
def test_a_remote_anchor_does_not_hide_feet(read, fixes):
    anchors = np.vstack([ROOM, (60, 4)])
    listed = "anchor,x,y\n" + "".join(f"A{i},{x},{y}\n" for i, (x, y) in enumerate(anchors, 1))
    log, _ = simulate_log(anchors, truth=np.random.default_rng(0).uniform(0, (6, 8), (fixes, 2)))
    assert len(read(text_of(log), anchors=listed).fix_names) == fixes
    with pytest.raises(InputError, match="give --unit ft"):
        read(text_of(log, 1 / FOOT), anchors=listed)


def test_a_stated_unit_that_is_impossible_is_named_with_the_factor(read):
    with pytest.raises(InputError, match=r"multiplied by 10\. Check the headers' units"):
        read(text_of(simulate_log(ROOM, 12)[0], 0.1), anchor_unit="m")


@pytest.mark.parametrize("fixes", [1, 12])
@pytest.mark.parametrize(
    "site",
    [
        {"std": 0.5, "share": 0.6, "excess": 6.0},
        {"std": 0.5, "offset": -4.0},
        {"std": 0.5, "offset": 5.0},
        {"truth": np.random.default_rng(0).uniform((10, -10), (30, 20), (12, 2))},
    ],
    ids=["walls", "reads short", "reads long", "outside"],
)
def test_harsh_logs_in_metres_pass(read, site, fixes):
    log, _ = simulate_log(ROOM, 12, **site)
    assert len(read(text_of(log.select(log.fix_index < fixes))).fix_names) == fixes
