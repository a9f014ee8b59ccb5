"""Arguments that several commands share."""

import json
import os
from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from engine import Scenario

SceneArgument = Annotated[
    str, typer.Argument(metavar="SCENE", help="A scenario file, or a built-in such as vbl-paper.")
]
SetOption = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change a scenario key. Repeatable.")
]
OutOption = Annotated[Path | None, typer.Option(metavar="FILE", help="Write here instead of to standard output.")]
PluginOption = Annotated[
    list[Path] | None, typer.Option("--plugin", metavar="FILE", help="A Python file with your own estimator.")
]
MethodsOption = Annotated[
    str | None, typer.Option(metavar="A,B", help="Default: the scene's methods, and any plug-ins.")
]
TrialsOption = Annotated[int, typer.Option(metavar="N", help="Trials at each point.")]
JobsOption = Annotated[int | None, typer.Option(metavar="N", help="How many processes work. Default: one per core.")]
SchedulerOption = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")]


def load_scene(source: str, settings: list[str] | None = None) -> "Scenario":
    from engine import InputError, Scenario

    changes: dict[str, Any] = {}
    for setting in settings or []:
        key, equals, value = setting.partition("=")
        if not equals or not key.strip():
            raise InputError(f"--set needs KEY=VALUE, such as u=100, not {setting!r}.")
        key = key.strip()
        if key == "methods" and "[" not in value:
            changes[key] = split_names(value)
        else:
            changes[key] = value if key == "name" else parse_value(value)
    return Scenario.load(source).replace(**changes)


def parse_value(text: str) -> Any:
    """A JSON value or, so that words need no quotes, the text itself."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text.strip()


def split_names(text: str) -> list[str]:
    return list(dict.fromkeys(name.strip() for name in text.split(",") if name.strip()))


def choose_methods(default: Sequence[str], listed: str | None, plugins: list[Path] | None) -> list[str]:
    """Load the plug-ins, and check the names."""
    from engine import InputError
    from engine.estimators.plugins import load_plugins
    from engine.estimators.registry import find_method

    added = load_plugins(plugins)
    names = list(dict.fromkeys([*default, *added])) if listed is None else split_names(listed)
    if not names:
        raise InputError("--methods needs at least one name, such as vbl,em.")
    return [find_method(name).name for name in names]


def parse_vary(settings: list[str]) -> dict[str, list[Any]]:
    """Each is KEY=VALUES."""
    from engine import InputError

    vary: dict[str, list[Any]] = {}
    for setting in settings:
        key, _, text = (part.strip() for part in setting.partition("="))
        if not key or not split_names(text):
            raise InputError(f"--vary needs KEY=VALUES, such as u=0,25,100 or u=0:200:25, not {setting!r}.")
        if key in vary:
            raise InputError(f"--vary names {key} twice. List all its values once.")
        vary[key] = parse_values(text)
    return vary


def parse_values(text: str) -> list[Any]:
    """A,B,C, where any item may be a run FIRST:LAST or FIRST:LAST:STEP."""
    values: list[Any] = []
    for item in filter(str.strip, text.split(",")):
        values += _run_of_values(item, len(values)) if ":" in item else [parse_value(item)]
    return values


def _run_of_values(text: str, earlier: int) -> list[float]:
    """In decimals, so that 0:0.3:0.1 ends on 0.3."""
    from engine import InputError
    from engine.studies.sweep import MAX_POINTS

    try:
        first, last, step = map(Decimal, text.split(":") + ["1"] * (text.count(":") == 1))
        steps = (last - first) / step
        if not (0 <= steps < MAX_POINTS - earlier and max(abs(first), abs(step)) < 1e18):
            raise ValueError
    except (ValueError, ArithmeticError):
        raise InputError(f"{text!r} is not a run FIRST:LAST:STEP of 1 to {MAX_POINTS:,} numbers.") from None
    values = [first + step * index for index in range(int(steps) + 1)]
    return [int(each) if each == int(each) else float(each) for each in values]


def check_outputs(*outputs: Path | None, inputs: Sequence[Path | None] = ()) -> None:
    """Before long work, so that a mistyped path loses neither that work nor another of the command's files."""
    from engine import InputError

    taken = {os.path.realpath(path) for path in inputs if path}
    for path in filter(None, outputs):
        if path.is_dir():
            raise InputError(f"Cannot write {path}: it is a folder.")
        if not path.exists() and not (path.parent.is_dir() and os.access(path.parent, os.W_OK)):
            raise InputError(f"Cannot write {path}: its folder is missing or read-only.")
        if os.path.realpath(path) in taken and not path.is_char_device():
            raise InputError(f"{path} would be overwritten: it is also one of the command's other files.")
        taken.add(os.path.realpath(path))
