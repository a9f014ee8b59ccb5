"""`rangelab reproduce`."""

import json
import shlex
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from explorer.arguments import JobsOption, PluginOption, SchedulerOption, TrialsOption, choose_methods, split_names
from explorer.progress import note, note_failures, progress_bar
from explorer.writing import to_csv, write

if TYPE_CHECKING:
    from explorer.figures.papers import Bench, Made

_FIGURES_HELP = "vbl-1 to vbl-8 and rspb-1 to rspb-4, or a whole paper: vbl or rspb. Default: all twelve."
_METHODS_HELP = "The curves of vbl-3 to vbl-8. Default: the paper's five, prior, and any plug-ins."


def reproduce(
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write to.")],
    figures: Annotated[list[str] | None, typer.Argument(metavar="[FIGURE]...", help=_FIGURES_HELP)] = None,
    trials: TrialsOption = 1000,
    formats: Annotated[str, typer.Option("--format", metavar="A,B", help="Any of svg, pdf and png.")] = "svg,pdf,png",
    seed: Annotated[int, typer.Option(min=0, max=2**53 - 1, metavar="N", help="Another seed draws other data.")] = 0,
    methods: Annotated[str | None, typer.Option(metavar="A,B", help=_METHODS_HELP)] = None,
    plugin: PluginOption = None,
    jobs: JobsOption = None,
    scheduler: SchedulerOption = None,
) -> None:
    """Remake the papers' figures, each with its numbers and its recipe."""
    from engine import InputError
    from engine.studies.chunks import check_trials
    from explorer.figures.papers import FIGURES, PAPER_METHODS, Bench
    from explorer.figures.saving import check_format, figure_bytes

    names, forms = _choose(figures, list(FIGURES)), split_names(formats.lower())
    for form in forms:
        check_format(form)
    check_trials(trials)
    with redirect_stdout(sys.stderr):  # a plug-in may print
        bench = Bench(trials, seed, choose_methods(PAPER_METHODS, methods, plugin), jobs, scheduler)
    if out.is_file():
        raise InputError(f"--out is the folder to write to, but {out} is a file.")
    out.mkdir(parents=True, exist_ok=True)
    for name in names:
        caption, make = FIGURES[name]
        with progress_bar(f"{name:6}") as report:
            made = make(bench, report)
        note_failures(made.table.attrs.get("failures", {}))
        write(to_csv(made.table), out / f"{name}.csv")
        for form in forms:
            write(figure_bytes(made.panels, form), out / f"{name}.{form}")
        if made.scene:
            write(made.scene.to_json(), out / f"{name}.scene.json")
        recipe = {"figure": name, "caption": caption} | _recipe(name, made, bench, plugin or [])
        write(json.dumps(recipe, indent=2) + "\n", out / f"{name}.json")
    note(f"Written to {out}: {', '.join(names)}.")


def _choose(asked: list[str] | None, known: list[str]) -> list[str]:
    from engine import InputError

    wanted = split_names(",".join(asked or known).lower())
    for each in wanted:
        if not any(each in (name, name.partition("-")[0]) for name in known):
            raise InputError(f"Unknown figure {each!r}. Choose from: {', '.join(known)}.")
    return [name for name in known if name in wanted or name.partition("-")[0] in wanted]


def _recipe(name: str, made: "Made", bench: "Bench", plugins: list[Path]) -> dict[str, Any]:
    """The commands that remake the figure and, for a sweep, its numbers alone from the saved scene."""
    from importlib.metadata import version

    shared = ["--trials", str(bench.trials), *(word for path in plugins for word in ("--plugin", str(path.resolve())))]
    whole = ["rangelab", "reproduce", name, "--out", ".", "--seed", str(bench.seed), *shared]
    recipe: dict[str, Any] = {"command": shlex.join(whole)}
    if made.vary:
        vary = [word for key, values in made.vary.items() for word in ("--vary", f"{key}={','.join(map(str, values))}")]
        recipe["command"] = shlex.join([*whole, "--methods", ",".join(bench.methods)])
        recipe["sweep"] = shlex.join(["rangelab", "sweep", f"{name}.scene.json", *vary, *shared])
    return recipe | {"versions": {each: version(each) for each in ("rangelab", "numpy", "scipy", "numba")}}
