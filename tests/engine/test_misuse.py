"""Slips in a call to the Python API."""

import numpy as np
import pytest

from engine import Assumptions, InputError, Prior, Scenario, bcrb, locate, simulate, sweep

PAPER = Scenario.load("vbl-paper")
RANGES, TRUTH = simulate(PAPER)


@pytest.mark.parametrize("method", ["bayes", "vbl", "em"])
def test_a_prior_may_be_lists_of_integers(method):
    typed = Assumptions(PAPER.assumptions.channel, Prior([0, 0], [[100, 0], [0, 100]]))
    assert (locate(RANGES, typed, method).position == locate(RANGES, PAPER.assumptions, method).position).all()


@pytest.mark.parametrize("covariance", [4, [4, 4], np.zeros((2, 2)), [[1, 2], [2, 1]], [[4, 1], [0, 4]], -np.eye(2)])
def test_a_prior_needs_a_covariance(covariance):
    with pytest.raises(InputError, match="covariance"):
        Prior((0, 0), covariance)


@pytest.mark.parametrize(("method", "per"), [("ls", "range"), ("mm", "range"), ("mcmc", "range"), ("bayes", "link")])
def test_a_level_in_per_cent_is_refused(method, per):
    region = locate(RANGES, PAPER.replace(nlos_per=per).assumptions, method).region
    for ask in (region.area, region.outline, lambda level: region.contains(TRUTH.position, level)):
        with pytest.raises(InputError, match="probability"):
            ask(90)


@pytest.mark.parametrize("call", [simulate, bcrb, lambda scene: sweep(scene, {}, 1)])
def test_a_name_in_place_of_a_scene_says_what_to_pass(call):
    with pytest.raises(InputError, match=r"Scenario\.load"):
        call("vbl-paper")
