"""Planning a site: the bound over the floor, and where the anchors should go."""

from engine.planning.check import Check, check_by_simulation
from engine.planning.maps import FloorMap, Summary
from engine.planning.placement import Progress, optimise
from engine.planning.sizing import fewest_anchors

__all__ = ["Check", "FloorMap", "Progress", "Summary", "check_by_simulation", "fewest_anchors", "optimise"]
