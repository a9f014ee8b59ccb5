"""The scenario: one validated, frozen description of a scene, and its file."""

import json
import zlib
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from engine.arrays import Floats, Ints
from engine.assumptions import Assumptions, Channel, Options, Prior
from engine.errors import InputError
from engine.network import Network
from engine.validation import Model

VERSION = 1
MAX_FILE_BYTES = 2_000_000
DEFAULT_METHODS = ("bayes", "vbl", "em", "jmap-ml", "pso-perfect", "pso-imperfect", "mm", "prior")
BUILT_IN = {entry.name.removesuffix(".json"): entry for entry in (files("rangelab_assets") / "scenes").iterdir()}

Coordinate = Annotated[float, Field(ge=-1e8, le=1e8)]
Variance = Annotated[float, Field(ge=0, le=1e12)]
Name = Annotated[str, Field(min_length=1, max_length=200)]


class Anchor(Model):
    name: Name
    x: Coordinate
    y: Coordinate
    z: Coordinate = 0
    u: Variance | None = None  # overrides the scenario's
    locked: bool = False  # the planner leaves it where it is


class Target(Model):
    """The prior on something to be located."""

    x: Coordinate = 0
    y: Coordinate = 0
    z: Coordinate = 0
    variance: float = Field(default=100, ge=1e-8, le=1e12, description="The prior's variance per axis.")


class Node(Target):
    """A further unlocated node, which cooperates with the target."""

    name: Name


@dataclass(frozen=True)
class Layout:
    """A scenario's geometry as arrays."""

    anchors: Floats  # (M, 2)
    heights: Floats  # (M,) above the target
    variances: Floats  # (M,)
    noise_keys: Ints  # (M,) from the names, so that an anchor keeps its noise when another is removed
    walls: Floats  # (W, 4)


class Scenario(Options, Channel):
    version: int = Field(default=VERSION, ge=1, le=VERSION)
    name: str = Field(default="Untitled", max_length=200)
    anchors: tuple[Anchor, ...] = Field(min_length=1, max_length=500)
    target: Target = Target()
    u: Variance = Field(default=25, description="The variance, per axis, of each anchor's true position.")
    k: int = Field(default=10, ge=1, le=5000, description="How many ranges are measured to each anchor.")
    channel_draw: Literal["nominal", "prior"] = Field(
        default="nominal", description="Use the channel as stated, or draw it afresh from its priors in each trial."
    )
    seed: int = Field(default=0, ge=0, lt=2**53)
    methods: tuple[Name, ...] = Field(default=DEFAULT_METHODS, max_length=50)
    nodes: tuple[Node, ...] = Field(default=(), max_length=50)
    reach: float | None = Field(
        default=None, gt=0, description="Radios further apart than this do not hear each other."
    )
    walls: tuple[tuple[Coordinate, Coordinate, Coordinate, Coordinate], ...] = Field(default=(), max_length=5000)
    area: tuple[tuple[Coordinate, Coordinate], ...] | None = Field(default=None, min_length=3, max_length=1000)
    goal: float | None = Field(default=None, gt=0, description="The accuracy that a plan should reach.")

    @model_validator(mode="before")
    @classmethod
    def _refuse_newer_files(cls, data: Any) -> Any:
        version = data.get("version") if isinstance(data, Mapping) else None
        if isinstance(version, int | float) and version > VERSION:
            raise ValueError(f"version: {version} is newer than this rangelab reads ({VERSION}); upgrade rangelab")
        return data

    @field_validator("anchors", mode="before")
    @classmethod
    def _name_unnamed_anchors(cls, anchors: Any) -> Any:
        if not isinstance(anchors, list | tuple):
            return anchors
        if not all(isinstance(each, Mapping | Anchor) for each in anchors):
            raise ValueError('each is an object, such as {"x": 0, "y": 5}')
        return [{"name": f"A{i}", **each} if isinstance(each, Mapping) else each for i, each in enumerate(anchors, 1)]

    @model_validator(mode="after")
    def _check_consistency(self) -> Self:
        [(name, count)] = Counter([a.name for a in self.anchors] + [n.name for n in self.nodes]).most_common(1)
        if count > 1:
            raise ValueError(f"anchors: the name {name!r} is used {count} times")
        if self.walls and self.nlos_per != "link":
            raise ValueError('walls: they block whole links, so nlos_per must be "link"')
        return self

    @classmethod
    def parse(cls, content: bytes) -> Self:
        """From the bytes of a scenario file."""
        if len(content) > MAX_FILE_BYTES:
            raise InputError(f"A scenario file may hold at most {MAX_FILE_BYTES // 10**6} MB.")
        try:
            data = json.loads(content, object_pairs_hook=_without_repeats)
        except InputError:
            raise
        except (ValueError, RecursionError) as error:
            raise InputError(f"A scenario file is JSON in UTF-8, and this is not: {error}.") from None
        return cls.of(data)

    @classmethod
    def load(cls, source: str | Path) -> Self:
        """From a file or a built-in name."""
        file = BUILT_IN.get(source, Path(source)) if isinstance(source, str) else source
        try:
            with file.open("rb") as stream:
                return cls.parse(stream.read(MAX_FILE_BYTES + 1))
        except OSError as error:
            raise InputError(f"{source}: {error.strerror}. Built-in scenes: {', '.join(sorted(BUILT_IN))}.") from None
        except InputError as error:
            raise InputError(f"{source}: {error}") from None

    def to_json(self) -> str:
        """Every key is written, so that a later change of defaults cannot change a saved scene."""
        return self.model_dump_json(indent=2)

    def replace(self, /, **changes: Any) -> Self:
        """A validated copy. A dotted key, such as `target.variance`, reaches into the target."""
        data = {key: getattr(self, key) for key in type(self).model_fields}
        for key, value in changes.items():
            if key.startswith("target.") and isinstance(data["target"], Target | Mapping):
                data["target"] = {**dict(data["target"]), key.removeprefix("target."): value}
            else:
                data[key] = value
        return self.of(data)

    @cached_property
    def assumptions(self) -> Assumptions:
        """All that estimators may know: no seed, no walls."""
        return Assumptions(
            channel=Channel(**{key: getattr(self, key) for key in Channel.model_fields}),
            prior=Prior(np.array([self.target.x, self.target.y], dtype=float), self.target.variance * np.eye(2)),
            default_options=Options(**{key: getattr(self, key) for key in Options.model_fields}),
        )

    @cached_property
    def layout(self) -> Layout:
        return Layout(
            anchors=np.array([[a.x, a.y] for a in self.anchors], dtype=float),
            heights=np.array([a.z - self.target.z for a in self.anchors], dtype=float),
            variances=np.array([self.u if a.u is None else a.u for a in self.anchors], dtype=float),
            noise_keys=np.array([noise_key(a.name) for a in self.anchors], dtype=np.int64),
            walls=np.array(self.walls, dtype=float).reshape(-1, 4),
        )

    @cached_property
    def network(self) -> Network:
        ends: tuple[Anchor | Target, ...] = (*self.anchors, *self.nodes, self.target)
        positions = np.array([[end.x, end.y, end.z - self.target.z] for end in ends], dtype=float)
        variances = np.append(self.layout.variances, [radio.variance for radio in (*self.nodes, self.target)])
        return Network.of(positions, variances, len(self.anchors), self.reach)

    def __eq__(self, other: object) -> bool:
        # Pydantic would compare the cached arrays too.
        return isinstance(other, Scenario) and all(getattr(self, k) == getattr(other, k) for k in Scenario.model_fields)

    def __hash__(self) -> int:
        return hash(tuple(getattr(self, key) for key in Scenario.model_fields))


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """JSON readers keep a repeated key's last value, so an edit of the first would be lost."""
    for key, count in Counter(key for key, _ in pairs).items():
        if count > 1:
            raise InputError(f"{key[:60]!r} is given {count} times. Keep one.")
    return dict(pairs)


def noise_key(name: str) -> int:
    return zlib.crc32(name.encode())


def require_scenario(scene: Any) -> None:
    if not isinstance(scene, Scenario):
        raise InputError("scene: pass a Scenario, such as Scenario.load('vbl-paper').")
