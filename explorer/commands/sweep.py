"""`rangelab sweep`."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from explorer.arguments import (
    JobsOption,
    MethodsOption,
    OutOption,
    PluginOption,
    SceneArgument,
    SchedulerOption,
    SetOption,
    TrialsOption,
    check_outputs,
    choose_methods,
    load_scene,
    parse_vary,
)
from explorer.progress import note, note_failures, run_study
from explorer.writing import to_csv, write

if TYPE_CHECKING:
    import pandas as pd

_VARY_HELP = "A scenario key, or iteration, and its values: u=0,25,100 or u=0:200:25. Repeat it for a grid."


def sweep(
    scene: SceneArgument,
    vary: Annotated[list[str] | None, typer.Option(metavar="KEY=VALUES", help=_VARY_HELP)] = None,
    trials: TrialsOption = 500,
    methods: MethodsOption = None,
    jobs: JobsOption = None,
    scheduler: SchedulerOption = None,
    plot: Annotated[Path | None, typer.Option(metavar="FILE", help="Also draw the RMSE: .svg, .pdf or .png.")] = None,
    settings: SetOption = None,
    plugin: PluginOption = None,
    out: OutOption = None,
) -> None:
    """Measure each method's accuracy over many draws, as a CSV table. Ctrl-C keeps the finished points."""
    from engine.studies.sweep import sweep as run_sweep

    loaded, grid = load_scene(scene, settings), parse_vary(vary or [])
    with redirect_stdout(sys.stderr):  # a plug-in may print
        names = choose_methods(loaded.methods, methods, plugin)
    check_outputs(out, plot, inputs=[Path(scene), *(plugin or [])])
    if plot is not None:
        _check_plot(plot, grid)
    run_study(
        lambda report: run_sweep(loaded, grid, trials, names, jobs, scheduler, report),
        lambda table: _deliver(table, list(grid), out, plot),
    )


def _check_plot(plot: Path, grid: dict[str, list[Any]]) -> None:
    from explorer.figures.saving import check_format
    from explorer.figures.sweeps import check_plottable

    check_format(plot.suffix[1:].lower())
    check_plottable(grid)


def _deliver(table: "pd.DataFrame", keys: list[str], out: Path | None, plot: Path | None) -> None:
    from engine.estimators.registry import METHODS

    write(to_csv(table), out)
    names = table["method"].unique()
    if marked := [f"{name} ({METHODS[name].advantage})" for name in names if METHODS[name].advantage]:
        note(f"Told more than the ranges: {', '.join(marked)}.")
    note_failures(table.attrs["failures"])
    if plot is not None:
        from explorer.figures.saving import figure_bytes
        from explorer.figures.sweeps import sweep_panels

        write(figure_bytes(sweep_panels(table, keys), plot.suffix[1:].lower()), plot)
