"""What a reader can be told, what it refuses, and how it quotes a file."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

from engine.errors import InputError

MAX_BYTES = 250_000_000  # of all range files together, and of a workbook unpacked
MAX_FILES = 1000
MAX_ROWS = 3_000_000  # and as many ranges, the blanks of a wide table included
MAX_COLUMNS = 2000
MAX_CELLS = 40_000_000
MAX_ANCHORS = 500
MAX_LENGTH = 1e8  # metres

METRES = {"m": 1.0, "dm": 0.1, "cm": 0.01, "mm": 0.001, "km": 1000.0, "ft": 0.3048, "in": 0.0254}
SECONDS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}


@dataclass(frozen=True)
class ReadOptions:
    """Each is an option of `rangelab locate`, and is needed only where a file leaves something open."""

    unit: str | None = None  # of ranges whose header states none
    anchor_unit: str | None = None  # of the anchors' and the truth's coordinates, likewise
    columns: str | None = None  # "time,-,range,anchor" names every column; "range=dist,fix=2" picks some
    anchor_columns: str | None = None
    truth_columns: str | None = None
    decimal: str | None = None  # "." or ","; settles 1.234 and 1,234
    gap: float | None = None  # a longer pause starts a new fix
    missing: Sequence[float] = ()  # further failure codes, as the file writes them
    ignore: Sequence[str] = ()  # anchors whose ranges are left out
    sheet: str | None = None

    def __post_init__(self) -> None:
        for option, unit in [("--unit", self.unit), ("--anchor-unit", self.anchor_unit)]:
            if unit is not None and unit not in METRES:
                raise InputError(f"{option} is one of {', '.join(METRES)}, not {quote(unit)}.")
        if self.decimal not in (None, ".", ","):
            raise InputError(f"--decimal is '.' or ',', not {quote(self.decimal)}.")
        if self.gap is not None and not self.gap >= 0:
            raise InputError(f"--gap is a pause of zero or more, not {self.gap}.")


def quote(cell: object) -> str:
    """Short, and with control characters spelled out."""
    text = str(cell)
    return repr(text if len(text) <= 60 else text[:59] + "…")


def some(items: Iterable[object], most: int = 5) -> str:
    shown = [str(item) for item in islice(items, most + 1)]
    return ", ".join(shown[:most]) + (", …" if len(shown) > most else "")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "es" if noun.endswith("x") else "s")
