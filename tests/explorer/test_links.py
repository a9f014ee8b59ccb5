import base64
import tracemalloc
import zlib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine import InputError, Scenario
from explorer import links
from tests.strategies import scenes

FIXTURES = Path(__file__).parents[1] / "fixtures"
STORED = (FIXTURES / "link-v1.txt").read_text().strip()


def test_a_version_1_link_opens_whole():
    """The fixture is never rewritten: every later release must read it."""
    scene = Scenario.load(FIXTURES / "scenario-v1.json")
    view = {"answered": True, "projector": True, "show_truth": False, "show_circles": True, "dark": True}
    view["choices"] = {"plan.layer": "clear_links", "bootstraps.shown": ["rspb", "frb"]}
    expected = links.Link(
        scene=scene,
        origin=scene.replace(u=1),
        pinned=scene.replace(k=1),
        tab="lessons",
        axis="k",
        lesson="8-repeats",
        **view,
    )
    assert links.decode(STORED) == expected


@given(scenes(), st.none() | scenes())
def test_a_link_gives_back_the_same_scenarios(scene, pinned):
    link = links.decode(links.encode(scene=scene, pinned=pinned))
    assert (link.scene, link.pinned) == (scene, pinned)


@given(st.integers(0, len(STORED) - 1), st.integers(0, 40), st.text(max_size=3))
def test_damage_never_gives_another_scene(start, length, inserted):
    try:
        assert links.decode(STORED[:start] + inserted + STORED[start + length :]) == links.decode(STORED)
    except InputError as error:
        assert "link" in str(error)


def test_a_link_that_unpacks_to_a_flood_is_refused_in_little_memory():
    flood = links.PREFIX + base64.urlsafe_b64encode(zlib.compress(b" " * 100_000_000)).decode()
    tracemalloc.start()
    with pytest.raises(InputError):
        links.decode(flood)
    assert tracemalloc.get_traced_memory()[1] < 10_000_000
    tracemalloc.stop()


@pytest.mark.parametrize("choices", ['{"a": "\\ud800"}', '{"\\ud800": true}', '{"a": ["\\ud800"]}'])
def test_text_that_could_not_be_written_back_is_refused(choices):
    content = f'{{"scene": {{"anchors": [{{"x": 0, "y": 0}}]}}, "choices": {choices}}}'.encode()
    with pytest.raises(InputError, match="choices"):
        links.decode(links.PREFIX + base64.urlsafe_b64encode(zlib.compress(content)).decode())
