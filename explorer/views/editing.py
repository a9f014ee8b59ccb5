"""Edits to a scene's geometry, as changes for `Store.edit`. The map and the tables share them."""

import itertools
from typing import Any

import numpy as np

from engine import Scenario

Changes = dict[str, Any]


def typed_number(typed: str) -> str | None:
    """Ready for the scenario to validate, with a decimal comma or a typographic minus as people type them."""
    return typed.strip().replace(",", ".").replace("−", "-") or None


def change_item(scene: Scenario, key: str, index: int, **fields: Any) -> Changes:
    """Change fields of one of the `anchors` or `nodes`."""
    items = list(getattr(scene, key))
    items[index] = {**dict(items[index]), **fields}
    return {key: items}


def remove_item(scene: Scenario, key: str, index: int) -> Changes:
    items = [item for at, item in enumerate(getattr(scene, key)) if at != index]
    return {key: None if key == "area" and len(items) < 3 else items}


def add_anchor(scene: Scenario, x: float, y: float) -> Changes:
    """At the height of the last one."""
    taken = {anchor.name for anchor in scene.anchors} | {node.name for node in scene.nodes}
    name = next(name for number in itertools.count(len(scene.anchors) + 1) if (name := f"A{number}") not in taken)
    return {"anchors": [*scene.anchors, {"name": name, "x": x, "y": y, "z": scene.anchors[-1].z}]}


def add_wall(scene: Scenario, *ends: float) -> Changes:
    return {"walls": [*scene.walls, ends], "nlos_per": "link"}


def change_wall(scene: Scenario, index: int, ends: list[Any]) -> Changes:
    return {"walls": [ends if at == index else wall for at, wall in enumerate(scene.walls)]}


def add_corner(scene: Scenario, x: float, y: float) -> Changes:
    """Where it lengthens the floor's outline least."""
    corners = np.array(scene.area)
    following = np.roll(corners, -1, axis=0)
    detour = np.hypot(*(corners - (x, y)).T) + np.hypot(*(following - (x, y)).T) - np.hypot(*(following - corners).T)
    return {"area": np.insert(corners, detour.argmin() + 1, (x, y), axis=0).tolist()}
