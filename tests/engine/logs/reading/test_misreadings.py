"""Files that parse, but whose ranges show that they mean something else."""

import numpy as np
import pytest

from engine import InputError

CORNERS = np.array([(0, 0), (6, 0), (0, 8), (6, 8)])
PLACES = np.random.default_rng(0).uniform((0.5, 0.5), (5.5, 7.5), (24, 2))
DISTANCES = np.linalg.norm(PLACES[:, None] - CORNERS, axis=2)


def table(header, row, ranges=DISTANCES):
    rows = [row.format(i=i, wrapped=i % 4, anchor=f"A{j + 1}", r=r) for (i, j), r in np.ndenumerate(ranges)]
    return "\n".join([header, *rows])


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("anchor,range", "{anchor},{r}"),
        ("fix,anchor,range", "{wrapped},{anchor},{r}"),
        ("time,anchor,range", "{wrapped},{anchor},{r}"),
        ("time,location,anchor,range", "{i},Warehouse,{anchor},{r}"),
    ],
)
def test_several_places_are_not_merged_into_one_fix(read, header, row):
    with pytest.raises(InputError, match="as if the tag moved"):
        read(table(header, row))


def test_nor_are_they_with_a_file_per_anchor(read):
    files = [(f"A{j}.csv", "\n".join(["range", *map(str, each)]).encode()) for j, each in enumerate(DISTANCES.T, 1)]
    with pytest.raises(InputError, match="as if the tag moved"):
        read(*files)


def test_a_walk_with_blocked_links_is_not_one_fix(read):
    walk = np.linspace((0.5, 0.5), (5.5, 7.5), 60)
    ranges = np.linalg.norm(walk[:, None] - CORNERS, axis=2) + np.array([0, 3, 0, 2])
    with pytest.raises(InputError, match="as if the tag moved"):
        read(table("anchor,range", "{anchor},{r}", ranges))


def test_the_users_own_grouping_is_not_questioned(read):
    text = table("time,location,anchor,range", "{i},Warehouse,{anchor},{r}")
    assert read(text, columns="fix=location").fix_names == ("Warehouse",)
    assert len(read(text, columns="time=time").fix_names) == len(PLACES)


@pytest.mark.parametrize("repeats", [2, 4, 30])
def test_heavy_noise_is_not_movement(read, repeats):
    rng = np.random.default_rng(repeats)
    ranges = 5 + rng.normal(0, 1, (repeats, 4)) + 6 * (rng.random((repeats, 4)) < 0.6)
    assert len(read(table("anchor,range", "{anchor},{r}", ranges)).values) == ranges.size


@pytest.mark.parametrize(("unit", "metres"), [("ft", 0.3048), ("in", 0.0254), ("cm", 0.01)])
def test_the_likely_unit_is_named(read, unit, metres):
    anchors = np.array([(0, 0), (12, 0), (0, 9), (12, 9)])
    listed = "anchor,x,y\n" + "".join(f"A{i},{x},{y}\n" for i, (x, y) in enumerate(anchors, 1))
    ranges = np.linalg.norm(PLACES[:, None] * (2, 1) - anchors, axis=2) / metres
    with pytest.raises(InputError, match=f"--unit {unit}"):
        read(table("fix,anchor,range", "{i},{anchor},{r}", ranges), anchors=listed)


@pytest.mark.parametrize("text", ["device,range\nA1,1\nA2,5\nA3,7", "Anchor 1,Anchor 2,Anchor 3\n1,5,7"])
def test_anchors_are_found_under_unknown_headings(read, fixes, text):
    log = read(text, anchors="radio,x,y\nA1,0,0\nA2,6,0\nA3,0,8")
    assert fixes(log) == [{"A1": [1], "A2": [5], "A3": [7]}]
