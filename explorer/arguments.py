"""Arguments that several commands share."""

import json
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


def load_scene(source: str, settings: list[str] | None = None) -> "Scenario":
    from engine import InputError, Scenario

    changes = {}
    for setting in settings or []:
        key, equals, value = setting.partition("=")
        if not equals:
            raise InputError(f"--set needs KEY=VALUE, such as u=100, not {setting!r}.")
        changes[key.strip()] = value if key.strip() == "name" else parse_value(value)
    return Scenario.load(source).replace(**changes)


def parse_value(text: str) -> Any:
    """A JSON value or, so that words need no quotes, the text itself."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text.strip()
