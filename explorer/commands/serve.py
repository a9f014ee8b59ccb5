"""`rangelab serve`."""

from pathlib import Path
from typing import Annotated

import typer

from explorer.arguments import PluginOption, SceneArgument, SetOption, load_scene


def serve(
    scene: SceneArgument = "vbl-paper",
    port: Annotated[int | None, typer.Option(min=0, max=65535, help="Default: 5006, or any free port.")] = None,
    address: Annotated[str, typer.Option(help="Where to listen. 0.0.0.0 lets other machines in.")] = "127.0.0.1",
    origin: Annotated[
        list[str] | None, typer.Option(metavar="HOST[:PORT]", help="A further name by which visitors reach the server.")
    ] = None,
    workers: Annotated[int, typer.Option(min=1, max=64, help="How many processes serve.")] = 1,
    browser: Annotated[bool, typer.Option(help="Open the page.")] = True,
    lessons: Annotated[Path | None, typer.Option(metavar="FOLDER", help="Your own lessons’ .toml files.")] = None,
    plugin: PluginOption = None,
    settings: SetOption = None,
) -> None:
    """Open the explorer."""
    from engine.estimators.plugins import load_plugins
    from explorer.lessons import add_lessons
    from explorer.limits import check_scene

    first = load_scene(scene, settings)
    added = load_plugins(plugin or [])
    first = first.replace(methods=list(dict.fromkeys([*first.methods, *added])))
    check_scene(first)
    if lessons:
        add_lessons(lessons)

    from explorer.server import run_server

    run_server(first, address, port, origin or [], workers, browser)
