import numpy as np
import pytest

from engine import InputError, Scenario, locate, simulate

SCENE = Scenario.load("vbl-paper")
RANGES, TRUTH = simulate(SCENE)


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (((RANGES, TRUTH), SCENE.assumptions), "first of the pair"),
        ((RANGES, SCENE), "scene.assumptions"),
        ((RANGES, SCENE.assumptions, "vbl", {"particles": 50}), "an Options"),
        ((RANGES, SCENE.assumptions, "rspb"), "mm or tau, and set bootstrap=rspb"),
    ],
)
def test_a_slip_in_a_call_is_told_what_to_pass(arguments, advice):
    with pytest.raises(InputError, match=advice):
        locate(*arguments)


def test_a_seed_stands_for_its_generator():
    seeded, given = (locate(RANGES, SCENE.assumptions, "vbl", rng=rng) for rng in (3, np.random.default_rng(3)))
    assert (
        seeded.position.tolist()
        == given.position.tolist()
        != locate(RANGES, SCENE.assumptions, "vbl").position.tolist()
    )
