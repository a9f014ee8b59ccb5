import numpy as np
import pytest

from engine import InputError, Scenario
from engine.bounds import bcrb
from engine.planning import FloorMap, Summary
from engine.planning.floor import floor_of
from engine.walls import walled_links

HALL = Scenario.load("uwb-hall")
L_SHAPE = [[0, 0], [30, 0], [30, 8], [8, 8], [8, 30], [0, 30]]


def speck(x, y):
    return [[x - 1e-3, y - 1e-3], [x + 1e-3, y - 1e-3], [x + 1e-3, y + 1e-3], [x - 1e-3, y + 1e-3]]


@pytest.mark.parametrize("nlos_per", ["range", "link"])
@pytest.mark.parametrize(("count", "k"), [(3, 1), (4, 10), (9, 25)])
def test_a_ring_of_anchors_gives_the_closed_form(nlos_per, count, k):
    turns = 2 * np.pi * np.arange(count) / count
    ring = [{"x": 5 + 80 * np.cos(turn), "y": 7 + 80 * np.sin(turn)} for turn in turns]
    scene = Scenario(anchors=ring, area=speck(5, 7), u=0, nlos_ratio=0, los_std=3, k=k, nlos_per=nlos_per)
    assert FloorMap(scene).bound == pytest.approx(2 * 3 / np.sqrt(count * k), rel=1e-4)


@pytest.mark.parametrize(
    "scene",
    [
        Scenario.load("vbl-paper"),
        Scenario.load("vbl-paper").replace(u=0, nlos_ratio=0, mean_strength=40),
        Scenario.load("vbl-paper").replace(reach=260, mean_strength=15),
        HALL,
        HALL.replace(u=0.04, reach=30),
        HALL.replace(nlos_per="range", walls=[], u=0.01),
    ],
)
def test_it_is_the_scenes_bound_as_the_prior_goes_away(scene):
    plan = FloorMap(scene, floor_of(scene, 12))
    for x, y, bound in zip(plan.floor.x, plan.floor.y, plan.bound, strict=True):
        assert bound == pytest.approx(without_prior(scene, x, y), rel=2e-3)


def without_prior(scene, x, y):
    """A wide prior would also blur the links' directions. So blow the scene up until it cannot: the bound has no
    term in distance."""
    zoom = 1e8 / 1e3
    anchors = [{**dict(a), "x": (a.x - x) * zoom, "y": (a.y - y) * zoom, "z": a.z * zoom} for a in scene.anchors]
    return bcrb(
        scene.replace(
            anchors=anchors,
            target={"z": scene.target.z * zoom, "variance": (300 * scene.los_std) ** 2},
            walls=((scene.layout.walls - [x, y, x, y]) * zoom).tolist(),
            reach=scene.reach and scene.reach * zoom,
        )
    )


@pytest.mark.parametrize("seed", range(4))
def test_clear_links_agree_with_the_simulators_walls(seed):
    rng = np.random.default_rng(seed)
    walls = rng.uniform(-5, 35, (12, 4))
    walls[:4, 2], walls[4:8, 3], walls[8, 2:] = walls[:4, 0], walls[4:8, 1], walls[8, :2]  # upright, level, a point
    spots = [*rng.uniform(-5, 35, (4, 2)), walls[0, :2], (walls[9, :2] + walls[9, 2:]) / 2]  # two are on walls
    scene = HALL.replace(area=L_SHAPE, walls=walls.tolist(), anchors=[{"x": x, "y": y} for x, y in spots], reach=28)
    plan, anchors = FloorMap(scene, floor_of(scene, 1500)), scene.layout.anchors
    expected = [
        (~walled_links(place, anchors, walls) & (np.hypot(*(anchors - place).T) <= 28)).sum()
        for place in np.column_stack([plan.floor.x, plan.floor.y])
    ]
    assert plan.clear_links.tolist() == expected


def test_no_link_slips_between_two_walls_that_meet():
    room = [[4, 4, 6, 4], [6, 4, 6, 6], [6, 6, 4, 6], [4, 6, 4, 4]]  # cells lie on the rays through its corners
    scene = HALL.replace(area=[[0, 0], [10, 0], [10, 10], [0, 10]], walls=room, anchors=[{"x": 5, "y": 5}])
    assert FloorMap(scene).clear_links.sum() == 20 * 20


@pytest.mark.parametrize("scene", [HALL.replace(reach=25), Scenario.load("vbl-paper").replace(area=L_SHAPE)])
def test_the_worst_failure_is_the_worst_of_the_maps_with_one_anchor_gone(scene):
    others = [scene.replace(anchors=[a for a in scene.anchors if a != gone]) for gone in scene.anchors]
    assert FloorMap(scene).worst_failure == pytest.approx(np.max([FloorMap(each).bound for each in others], axis=0))


def test_places_with_no_fix_are_counted():
    plan = FloorMap(HALL.replace(reach=17))
    heard = (np.hypot(*(HALL.layout.anchors.T[:, :, None] - [[plan.floor.x], [plan.floor.y]])) <= 17).sum(axis=0)
    assert np.isinf(plan.bound).tolist() == (heard < 3).tolist()
    assert 0.1 < plan.summary.no_fix == (heard < 3).mean() < 0.5
    assert plan.summary.p50 < plan.summary.p90 == plan.summary.worst == np.inf


def test_the_summary_of_known_errors():
    assert Summary.of(np.array([*range(1, 20), np.inf]), goal=5) == Summary(10, 18, np.inf, 0.05, 0.25)


@pytest.mark.parametrize("spots", [[(1, 1)], [(1, 1)] * 4, [(0, 0), (5, 0), (9, 0)], [(0, 0), (5, 5), (9, 9)]])
@pytest.mark.parametrize("nlos_per", ["range", "link"])
def test_degenerate_layouts_with_no_area_give_no_nan(spots, nlos_per):
    plan = FloorMap(Scenario(anchors=[{"x": x, "y": y} for x, y in spots], nlos_per=nlos_per))
    assert (plan.worst_failure >= plan.bound).all() and (plan.bound > 0).all()
    assert (plan.summary.no_fix == 1) == (len(set(spots)) == 1)


def test_the_floor_is_the_outlines_inside():
    floor = floor_of(HALL.replace(area=L_SHAPE))
    assert len(floor.x) == pytest.approx(10_000, rel=0.03)
    assert floor.area == pytest.approx(30 * 8 + 22 * 8, rel=0.02)
    assert (np.minimum(floor.x, floor.y) < 8).all()
    assert np.isnan(floor.image(floor.x)[-1, -1])


@pytest.mark.parametrize("area", [[[0, 0], [1, 0], [2, 0]], [[0, 0], [1, 1], [2, 2]], [[3, 3]] * 3])
def test_an_outline_with_no_inside_is_refused(area):
    with pytest.raises(InputError, match="area"):
        FloorMap(HALL.replace(area=area))


def test_survey_coordinates_change_nothing():
    shift = np.array([500_000, 5_400_000])
    far = HALL.replace(
        anchors=[{**dict(a), "x": a.x + shift[0], "y": a.y + shift[1]} for a in HALL.anchors],
        walls=(HALL.layout.walls + np.tile(shift, 2)).tolist(),
        area=(HALL.area + shift).tolist(),
    )
    assert FloorMap(far).summary.p90 == pytest.approx(FloorMap(HALL).summary.p90)
