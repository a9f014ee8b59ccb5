"""`rangelab coverage`."""

from typing import TYPE_CHECKING, Annotated

import typer

from explorer.arguments import (
    JobsOption,
    OutOption,
    SchedulerOption,
    TrialsOption,
    check_outputs,
    parse_values,
    split_names,
)
from explorer.progress import note, run_study
from explorer.writing import to_csv, write

if TYPE_CHECKING:
    from pathlib import Path

    import pandas as pd

_LEVELS_HELP = "Shares of outliers, such as 0,0.2 or 0:0.4:0.1. Default: the paper's ten, from 0 to 0.45."
_BOOTSTRAPS_HELP = "Default: all of rspb, classical, stratified, stratified-improved, ifb, ifb-improved and frb."


def coverage(
    contamination: Annotated[str | None, typer.Option(metavar="A,B", help=_LEVELS_HELP)] = None,
    trials: TrialsOption = 1000,
    bootstraps: Annotated[str | None, typer.Option(metavar="A,B", help=_BOOTSTRAPS_HELP)] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="Another seed draws other data.")] = 0,
    jobs: JobsOption = None,
    scheduler: SchedulerOption = None,
    out: OutOption = None,
) -> None:
    """Run the RSPB paper's study of bootstrap intervals under outliers, as CSV. Ctrl-C keeps the finished points."""
    from engine.studies.coverage import PAPER_LEVELS, coverage_study

    levels = PAPER_LEVELS if contamination is None else parse_values(contamination)
    names = None if bootstraps is None else split_names(bootstraps)
    check_outputs(out)
    run_study(
        lambda report: coverage_study(levels, trials, names, seed, jobs, scheduler, report),
        lambda table: _deliver(table, out),
    )


def _deliver(table: "pd.DataFrame", out: "Path | None") -> None:
    write(to_csv(table), out)
    if table.attrs["singular"]:
        note(f"{table.attrs['singular']:,} resamples were singular, and are not in the intervals.")
