"""What a command says on standard error while it works."""

import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from time import monotonic
from typing import Any

import typer


def note(text: str) -> None:
    print(text, file=sys.stderr)


def note_failures(reasons: Mapping[str, str]) -> None:
    for method, reason in reasons.items():
        note(f"{method} failed in some trials, which count against it. The first: {reason}")


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[int, int], None]]:
    """Gives `report(done, total)`. Whatever a plug-in prints meanwhile stays out of the results."""
    from rich import progress
    from rich.console import Console

    columns = [
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(elapsed_when_finished=True),
    ]
    # No thread to refresh it: workers can be forked only while there is none.
    bar = progress.Progress(*columns, console=Console(stderr=True), auto_refresh=False, redirect_stdout=False)
    task, shown = bar.add_task(title, total=None), 0.0

    def report(done: int, total: int) -> None:
        nonlocal shown
        bar.start()  # not sooner, or an empty bar would come before an error in the input
        due = monotonic() > shown + 0.1
        bar.update(task, completed=done, total=total, refresh=due)
        shown = monotonic() if due else shown

    try:
        with redirect_stdout(sys.stderr):
            yield report
    finally:
        if bar.live.is_started:
            bar.stop()


def run_study(study: Callable[[Callable[[int, int], None]], Any], deliver: Callable[[Any], None]) -> None:
    """Run `study(report)` under a progress bar and deliver its table, or the finished points if it stops early."""
    from engine.studies.chunks import Interrupted
    from engine.studies.executors import WorkersLost

    try:
        with progress_bar("Trials") as report:
            table = study(report)
    except (Interrupted, WorkersLost) as stop:
        note(f"Stopped early. Finished rows kept: {len(stop.table)}.")
        if len(stop.table):
            deliver(stop.table)
        raise stop if isinstance(stop, WorkersLost) else typer.Exit(130) from None
    deliver(table)
