"""Writing results without harm: to an existing file, or to whoever opens a table in a spreadsheet."""

import os
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

_FORMULA = re.compile(r"\s*(?:[=@]|[+-](?![\d.]*$))|[\t\r]")


def write(content: str | bytes, path: Path | None = None) -> None:
    """To standard output, or to a file, which is replaced only once the new one is whole."""
    data = content.encode() if isinstance(content, str) else content
    if path is None:
        sys.stdout.buffer.write(data)
        sys.stdout.flush()
    elif path.exists() and not path.is_file():  # a pipe or a device cannot be replaced
        path.write_bytes(data)
    else:
        _replace(path.resolve(), data)


def _replace(path: Path, data: bytes) -> None:
    draft = path.with_name(f".rangelab-{os.getpid()}.part")
    try:
        draft.write_bytes(data)
        if path.exists():
            draft.chmod(path.stat().st_mode)
        draft.replace(path)
    except OSError as error:
        raise OSError(f"Cannot write {path}: {error.strerror}.") from None
    finally:
        draft.unlink(missing_ok=True)


def to_csv(table: "pd.DataFrame") -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    safe = table.rename(columns=_as_text)
    for column in safe.select_dtypes(exclude=["number", "bool"]):
        safe[column] = safe[column].map(_as_text)
    return safe.to_csv(index=False, lineterminator="\n", float_format="%.12g")


def _as_text(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
