import numpy as np
import pytest

from engine import Scenario
from engine.planning import FloorMap, check_by_simulation

HALL = Scenario.load("uwb-hall")


def test_with_nothing_blocked_bayes_reaches_the_bound():
    scene = HALL.replace(walls=[], nlos_ratio=0)
    *_, check = check_by_simulation(scene, places=15, trials=30)
    assert np.mean(check.rmse**2) ** 0.5 == pytest.approx(
        np.mean(FloorMap(scene, check.floor).bound ** 2) ** 0.5, rel=0.1
    )


def test_the_scenes_prior_is_not_used():
    near, far = (HALL.replace(target={"x": x, "z": 1.2, "variance": 1e-4}) for x in (7, 900))
    first, second = (next(check_by_simulation(scene, places=6, trials=3)) for scene in (near, far))
    assert first.errors.tolist() == second.errors.tolist()
    assert (first.errors > 1e-3).all()
    assert first.done == 1 / 6 and np.isnan(first.rmse[1:]).all()


def test_trials_with_no_fix_are_counted():
    *_, check = check_by_simulation(HALL.replace(reach=10), places=60, trials=1)
    places = np.column_stack([check.floor.x, check.floor.y])
    deaf = np.linalg.norm(places[:, None] - HALL.layout.anchors, axis=2).min(axis=1) > 10
    assert deaf.any() and np.isinf(check.rmse[deaf]).all()
    assert check.fixes.no_fix >= deaf.mean() and check.summary.worst == np.inf


def test_a_check_outlives_only_changes_that_cannot_affect_it():
    check = next(check_by_simulation(HALL, places=6, trials=1))
    assert check.holds_for(HALL.replace(goal=1, particles=5, **{"target.x": 3}))
    for change in [{"k": 6}, {"walls": []}, {"target.z": 0}, {"los_std": 1}, {"anchors": HALL.anchors[1:]}]:
        assert not check.holds_for(HALL.replace(**change))
