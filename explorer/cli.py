"""The `rangelab` command."""

import atexit
import gc
import os
import sys
from pkgutil import iter_modules, resolve_name

import typer

from explorer import commands

app = typer.Typer(
    help="Locate a target from ranges with blocked paths and uncertain anchors. With no command, opens the explorer.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for module in iter_modules(commands.__path__):
    app.command()(resolve_name(f"explorer.commands.{module.name}:{module.name}"))


def main() -> None:
    # Matrices here are tiny: BLAS threads would only fight the workers.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make many objects and no garbage: collecting among them would add half a second to a short command.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    try:
        app(sys.argv[1:] or ["serve"], prog_name="rangelab")
    except (ValueError, OSError) as error:
        from engine import InputError

        if not isinstance(error, InputError | OSError):
            raise
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)


@app.callback()
def _group() -> None:
    pass
