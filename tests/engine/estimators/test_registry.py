import numpy as np
import pytest

from engine import InputError, Scenario, locate, simulate, sweep

SCENE = Scenario.load("vbl-paper")
RANGES, TRUTH = simulate(SCENE)


@pytest.mark.parametrize(
    ("function", "arguments", "advice"),
    [
        (locate, ((RANGES, TRUTH), SCENE.assumptions), "first of the pair"),
        (locate, (RANGES, SCENE), "scene.assumptions"),
        (locate, (RANGES, SCENE.assumptions, "vbl", {"particles": 50}), "an Options"),
        (locate, (RANGES, SCENE.assumptions, "rspb"), "mm or tau, and set bootstrap=rspb"),
        (sweep, ("vbl-paper", {"u": [0]}, 5), "Scenario.load"),
    ],
)
def test_a_slip_in_a_call_is_told_what_to_pass(function, arguments, advice):
    with pytest.raises(InputError, match=advice):
        function(*arguments)


def test_a_seed_stands_for_its_generator():
    seeded, given = (locate(RANGES, SCENE.assumptions, "vbl", rng=rng) for rng in (3, np.random.default_rng(3)))
    assert (
        seeded.position.tolist()
        == given.position.tolist()
        != locate(RANGES, SCENE.assumptions, "vbl").position.tolist()
    )
