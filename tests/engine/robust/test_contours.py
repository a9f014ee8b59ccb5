import numpy as np
import pytest
from matplotlib.path import Path

from engine.regions import Ellipse
from engine.robust.contours import Contours

NORMAL = np.random.default_rng(0).normal(size=(4000, 2))
FEW = NORMAL[:500]
CLOUDS = {
    "round": FEW,
    "thin": FEW @ [[30, 30], [-0.5, 0.5]],
    "far from the origin": FEW * 0.05 + [5e5, 5e6],
    "a few far away": np.vstack([FEW[:10] * 1e9, FEW[10:]]),
    "two islands": np.vstack([FEW[:120] + np.array([40, 10]), FEW[120:]]),
    "heavy tails": FEW / np.abs(NORMAL[500:1000, :1]),
}


def inside(region, level, points):
    return sum(Path(ring).contains_points(points).astype(int) for ring in region.outline(level)) % 2 == 1


@pytest.mark.parametrize("name", CLOUDS)
@pytest.mark.parametrize("level", [0.1, 0.5, 0.9])
def test_a_contour_holds_its_share_and_agrees_with_contains_and_area(name, level):
    samples = CLOUDS[name]
    region = Contours(samples)
    drawn = inside(region, level, samples)
    assert drawn.mean() == pytest.approx(level, abs=0.025)
    assert np.mean(drawn == [region.contains(each, level) for each in samples]) > 0.98
    rings = [ring - samples[-1] for ring in region.outline(level)]
    assert all((ring[0] == ring[-1]).all() for ring in rings)
    shoelace = abs(sum(ring[:-1, 0] @ ring[1:, 1] - ring[1:, 0] @ ring[:-1, 1] for ring in rings)) / 2
    assert region.area(level) == pytest.approx(shoelace, rel=0.1 if level == 0.1 else 0.05)  # few cells wide


@pytest.mark.parametrize("level", [0.5, 0.9])
def test_a_gaussian_cloud_has_its_ellipse(level):
    shape = np.array([[3, 2], [0, 0.5]])
    expected = Ellipse(np.zeros(2), shape.T @ shape).area(level)
    assert Contours(NORMAL @ shape).area(level) == pytest.approx(expected, rel=0.06)


def test_far_replicates_do_not_blur_the_rest():
    assert Contours(CLOUDS["a few far away"]).area(0.5) == pytest.approx(Contours(FEW).area(0.5), rel=0.1)
    islands = Contours(CLOUDS["two islands"])
    assert len(islands.outline(0.9)) == 2
    assert islands.level_at(np.array([20, 5])) == 1


def test_coincident_replicates_give_a_dot():
    region = Contours(np.full((100, 2), 7.0))
    assert region.area(0.9) < 1e-15
    assert region.contains(np.array([7, 7]), 0.1)
    assert not region.contains(np.array([7, 7.001]), 0.9)
    assert np.vstack(region.outline(0.9)) == pytest.approx(7)


def test_replicates_on_a_line_give_a_sliver():
    region = Contours(FEW[:, :1] * [1, 2])
    assert 0 < region.area(0.9) < 0.5
    assert region.contains(np.array([0.5, 1]), 0.9)
