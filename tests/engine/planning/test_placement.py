from itertools import islice

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from engine import InputError, Scenario
from engine.planning import FloorMap, fewest_anchors, optimise, placement, sizing

HALL = Scenario.load("uwb-hall")


def with_anchors(scene, spots):
    return scene.replace(anchors=[{"x": x, "y": y, "z": 4} for x, y in spots])


def bunched(scene, count):
    return with_anchors(scene, [(1 + i % 3 / 2, 1 + i // 3 / 2) for i in range(count)])


def result(reports):
    return list(reports)[-1]


def distances(points, segments):
    """From each point to the nearest segment, by sampling them."""
    segments = np.asarray(segments, dtype=float)
    samples = np.linspace(segments[:, :2], segments[:, 2:], 20_001).reshape(-1, 2)
    return np.array([np.hypot(*(samples - point).T).min() for point in points])


@pytest.fixture
def brief(monkeypatch):
    """A tenth of the search, for tests of its rules rather than its quality."""
    stages = [stage._replace(runs=1, rounds=stage.rounds // 4) for stage in placement._STAGES]
    monkeypatch.setattr(placement, "_STAGES", stages)


@pytest.mark.parametrize(("nlos_per", "length"), [("link", 40), ("range", 24)])  # the second's optimum is the corners
def test_it_is_as_good_as_the_four_corners_of_a_plain_hall(nlos_per, length):
    corners = [(0, 0), (length, 0), (length, 24), (0, 24)]
    hall = HALL.replace(walls=[], nlos_per=nlos_per, area=corners)
    assert result(optimise(bunched(hall, 4))).p90 <= FloorMap(with_anchors(hall, corners)).summary.p90 * (1 + 1e-12)


def test_it_beats_2000_random_layouts_in_a_hall_with_walls():
    reports = list(optimise(bunched(HALL, 6)))
    layouts = np.random.default_rng(0).uniform(0, [40, 24], (2000, 6, 2))
    assert reports[-1].p90 <= min(FloorMap(with_anchors(HALL, spots)).summary.p90 for spots in layouts)
    assert reports[-1].p90 == FloorMap(reports[-1].scene).summary.p90
    assert max(report.p90 for report in reports) <= FloorMap(bunched(HALL, 6)).summary.p90
    assert (np.diff([report.done for report in reports]) > 0).all() and reports[-1].done == 1
    assert pdist(reports[-1].scene.layout.anchors).min() > 2


def test_it_does_not_give_up_the_open_floors_clear_links():
    """By the percentile alone, anchors hide in the two rooms, and a spot has 4.4 clear links on average."""
    plan = FloorMap(result(optimise(HALL)).scene)
    assert plan.clear_links.mean() > 5 and plan.summary.p90 < 0.8 * FloorMap(HALL).summary.p90


def test_clear_links_are_never_bought_with_a_worse_percentile_than_the_starts(brief):
    spots = [(9.4, 0), (27.13, 0.03), (39.56, 0), (39.69, 9.24), (27.14, 24), (6.82, 14.4), (0.05, 6.17), (27.05, 7.46)]
    start = with_anchors(HALL, spots)
    assert result(optimise(start)).p90 <= FloorMap(start).summary.p90 < 0.062


@pytest.mark.parametrize("along_walls", [False, True])
def test_no_anchor_sits_on_a_wall_or_off_the_floor(brief, along_walls):
    area = np.array([[0, 0], [30, 0], [30, 8], [8, 8], [8, 30], [0, 30]])
    walls = [[0, 8, 8, 8], [8, 0, 8, 8], [0, 0, 30, 0]]
    start = with_anchors(HALL.replace(area=area.tolist(), walls=walls), [(8, 8), (4, 8), (8, 4), (50, 50), (20, 0)])
    for report in list(optimise(start, along_walls))[::2]:
        spots = report.scene.layout.anchors
        assert (spots >= 0).all() and (spots <= 30).all() and (spots.min(axis=1) <= 8).all()
        assert distances(spots, walls).min() > 0.04
        if along_walls:
            assert distances(spots, [*walls, *np.hstack([area, np.roll(area, 1, axis=0)])]).max() < 0.06


def test_only_the_positions_of_unlocked_anchors_change(brief):
    anchors = [{"name": f"n{i}", "x": i / 3, "y": -2, "z": 2 + i, "u": i / 1e3, "locked": i < 2} for i in range(5)]
    start = HALL.replace(anchors=anchors)
    end = result(optimise(start)).scene
    assert end.anchors[:2] == start.anchors[:2]
    assert [(a.name, a.z, a.u) for a in end.anchors] == [(a.name, a.z, a.u) for a in start.anchors]
    assert (end.layout.anchors[2:, 1] >= 0).all()
    assert end.replace(anchors=anchors) == start
    assert result(optimise(start)).scene == end


def test_with_every_anchor_locked_nothing_moves():
    locked = HALL.replace(anchors=[{**dict(anchor), "locked": True} for anchor in HALL.anchors])
    assert result(optimise(locked)).scene == locked


def test_it_finds_its_way_from_a_floor_with_no_fix(brief):
    start = bunched(HALL.replace(reach=18), 10)
    assert FloorMap(start).summary.no_fix > 0.6
    assert result(optimise(start)).p90 < 0.2


def test_a_floor_taken_from_the_anchors_is_kept_even_when_stopped_early():
    scene = Scenario.load("vbl-paper")
    stopped = result(islice(optimise(scene), 2))
    assert stopped.scene.area == ((-130, -110), (130, -110), (130, 180), (-130, 180))
    assert stopped.p90 <= FloorMap(scene).summary.p90


def test_too_few_anchors_and_no_goal_are_refused():
    with pytest.raises(InputError, match="at least 3"):
        next(optimise(bunched(HALL, 2)))
    with pytest.raises(InputError, match="goal"):
        next(fewest_anchors(HALL.replace(goal=None)))


@pytest.mark.parametrize("count", [1, 9])
def test_the_count_that_a_goal_needs(brief, count):
    """Far from the edges M anchors give 2σ/√(MK) at best: 0.100 m for four, 0.089 m for five."""
    hall = HALL.replace(walls=[], u=0, nlos_ratio=0, los_std=0.1, k=1, goal=0.099, **{"target.z": 4})
    end = result(fewest_anchors(bunched(hall, count)))
    assert len(end.scene.anchors) == 5 and end.p90 <= 0.099
    assert {anchor.z for anchor in end.scene.anchors} == {4}


def test_locked_anchors_are_never_removed(brief):
    anchors = [{**dict(anchor), "locked": i >= 4} for i, anchor in enumerate(HALL.anchors)]
    scene = HALL.replace(anchors=anchors, goal=50)
    assert result(fewest_anchors(scene)).scene.anchors == scene.anchors[4:]


def test_a_goal_out_of_reach_ends_at_the_limit(brief, monkeypatch):
    monkeypatch.setattr(sizing, "MOST_ANCHORS", 10)
    end = result(fewest_anchors(HALL.replace(goal=1e-4)))
    assert len(end.scene.anchors) == 10 and end.p90 > 1e-4
