"""The visitor's files, how to read them, and the preview that corrects it."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import panel as pn
import panel_material_ui as pmui

from engine import InputError
from engine.logs.reading.headings import ROLES
from engine.logs.reading.options import METRES, ReadOptions, quote
from engine.logs.reading.preview import ColumnPreview
from engine.logs.reading.sources import Source
from engine.logs.reading.tables import KINDS
from engine.logs.sample import sample_files
from explorer.live.visitor import Visitor
from explorer.live.work import Job
from explorer.views.base import card
from explorer.views.controls import accordion
from explorer.views.your_data.work import File, sort
from explorer.widgets.table import Table
from explorer.widgets.text import text
from explorer.widgets.upload import MAX_FILES, Files, Upload

MAX_BYTES = 40_000_000  # of all of a visitor's files
FIELD = {"size": "small", "sizing_mode": "stretch_width", "margin": (7, 12), "sx": {"fontSize": "0.9rem"}}
TOGGLE = {"size": "small", "width": None, "margin": (4, 8), "sx": {"& button": {"py": 0.2, "textTransform": "none"}}}

_FILE_COLUMNS = [
    {"key": "kind", "label": "Holds", "help": "Click to change.", "edit": "button", "align": "left"},
    {"key": "remove", "label": "", "help": "Remove", "edit": "button"},
    {"key": "name", "label": "File", "align": "left"},
]
_PREVIEW_COLUMNS = [
    {"key": "title", "label": "Column", "align": "left"},
    {"key": "role", "label": "Read as", "edit": "text", "align": "left"},
    *({"key": str(row), "label": f"Row {row + 1}"} for row in range(4)),
]
_HINT = f"To correct a column, type {', '.join(ROLES)}, or nothing. Add a unit or an anchor as in “A1 range (mm)”."


class Inputs:
    def __init__(self, visitor: Visitor, on_change: Callable[[], None]) -> None:
        self._changed = visitor.guarded(lambda *_: on_change())
        self._visitor, self._sorting = visitor, Job(visitor)
        self._arrivals: list[Source] = []
        self._previews: dict[str, list[ColumnPreview]] = {}
        self._roles: dict[str, dict[int, str]] = {kind: {} for kind in KINDS}
        self.files: list[File] = []
        self.is_sample = False

        self.upload = Upload(
            visitor, self._receive, MAX_BYTES, multiple=True, sizing_mode="stretch_width", margin=(10, 12, 4, 12),
            label="Drop or choose files: ranges, anchors and, if you have it, the truth",
        )  # fmt: skip
        self.listing = Table(visitor.guarded(self._edit_file), columns=_FILE_COLUMNS, margin=(0, 8), max_height=220)
        units = {"As stated, else metres": "", **{unit: unit for unit in METRES}}
        self.unit = pmui.Select(label="Unit of ranges (--unit)", options=units, value="", **FIELD)
        self.height = pmui.TextInput(label="Tag’s height, m (--height)", placeholder="Learned if blank", **FIELD)
        self._fields = {
            "anchor_unit": pmui.Select(label="Unit of coordinates (--anchor-unit)", options=units, value="", **FIELD),
            "decimal": pmui.Select(
                label="Decimal mark (--decimal)", options={"Automatic": "", "Point": ".", "Comma": ","}, **FIELD
            ),
            "gap": pmui.TextInput(label="Pause between fixes, s (--gap)", **FIELD),
            "missing": pmui.TextInput(label="Failure codes (--missing)", placeholder="9999 8190", **FIELD),
            "ignore": pmui.TextInput(label="Anchors to leave out (--ignore)", placeholder="A5, A6", **FIELD),
            "sheet": pmui.TextInput(label="Sheet (--sheet)", **FIELD),
        }
        for widget in [self.unit, *self._fields.values()]:
            widget.param.watch(self._changed, "value")
        self.more = accordion({"More on reading": lambda: pn.Column(*self._fields.values())})

        self._kind = pmui.RadioButtonGroup(options={kind.title(): kind for kind in KINDS}, value="ranges", **TOGGLE)
        self._kind.param.watch(lambda _: self.show(self._previews), "value")
        self._preview = Table(visitor.guarded(self._edit_role), columns=_PREVIEW_COLUMNS, margin=(0, 8))
        self.card = card("Preview", text(_HINT, "hint", margin=(0, 10)), self._preview, tools=[self._kind])

    def options(self) -> ReadOptions:
        typed = {key: widget.value.strip() for key, widget in self._fields.items()}
        columns = {
            KINDS[kind][1]: ",".join(f"{role}=#{column + 1}" for column, role in roles.items())
            for kind, roles in self._roles.items()
        }
        return ReadOptions(
            unit=self.unit.value or None,
            anchor_unit=typed["anchor_unit"] or None,
            decimal=typed["decimal"] or None,
            sheet=typed["sheet"] or None,
            gap=number(typed["gap"], "The pause"),
            missing=[number(code, "A failure code") or 0.0 for code in typed["missing"].replace(", ", " ").split()],
            ignore=[name.strip() for name in typed["ignore"].split(",") if name.strip()],
            **columns,
        )

    def show(self, previews: dict[str, list[ColumnPreview]]) -> None:
        self._previews = previews
        self._preview.rows = [
            {"title": each.title[:60] or f"column {i}", "role": each.role}
            | {str(row): cell[:24] for row, cell in enumerate(each.cells)}
            for i, each in enumerate(previews.get(self._kind.value, []), 1)
        ]

    def use_sample(self) -> None:
        self._start_afresh()
        self._set([File(source, kind) for kind, source in sample_files().items()], is_sample=True)

    def _start_afresh(self) -> None:
        self._roles = {kind: {} for kind in KINDS}
        for widget in [self.unit, self.height, *self._fields.values()]:
            widget.value = ""

    def _set(self, files: list[File], is_sample: bool) -> None:
        self.files, self.is_sample = files, is_sample
        self._visitor.holds_files |= not is_sample
        self._roles = {kind: self._roles[kind] if any(f.kind == kind for f in files) else {} for kind in KINDS}
        self.listing.rows = [{"name": file.source.name, "kind": f"{file.kind} ▾", "remove": "✕"} for file in files]
        self._changed()

    def _receive(self, uploads: Files) -> None:
        self._arrivals = arrivals = [*self._arrivals, *(Source(*upload) for upload in uploads)]
        names = {source.name for source in arrivals}
        kept = [] if self.is_sample else [file.source for file in self.files if file.source.name not in names]
        if sum(len(each.content) for each in kept + arrivals) > MAX_BYTES or len(kept + arrivals) > MAX_FILES:
            self._arrivals = arrivals[: -len(uploads)]
            raise InputError(f"The page holds {MAX_BYTES // 10**6} MB in {MAX_FILES} files. The command takes more.")
        self._sorting.start(partial(sort, arrivals), self._add)

    def _add(self, arrivals: list[File]) -> None:
        self._arrivals = []
        if self.is_sample:
            self._start_afresh()
        self._roles |= {file.kind: {} for file in arrivals}  # a new file may order its columns differently
        names = {file.source.name for file in arrivals}
        single = {file.kind for file in arrivals} - {"ranges"}  # a new list of anchors replaces the old
        kept = [file for file in self.files if file.source.name not in names and file.kind not in single]
        self._set(arrivals if self.is_sample else kept + arrivals, is_sample=False)

    def _edit_file(self, row: int, key: str, _value: Any) -> None:
        files, kinds = list(self.files), list(KINDS)
        if key == "remove":
            del files[row]
        else:
            files[row] = File(files[row].source, kinds[(kinds.index(files[row].kind) + 1) % len(kinds)])
        self._set(files, self.is_sample)

    def _edit_role(self, column: int, _key: str, role: Any) -> None:
        typed = str(role)[:200].strip(" -") or "skip"
        self._roles[self._kind.value][column] = typed
        self._preview.rows = [{**row, "role": role} if i == column else row for i, row in enumerate(self._preview.rows)]
        self._changed()


def number(typed: str, what: str) -> float | None:
    """None when nothing is typed."""
    try:
        value = float(typed.replace(",", ".")) if typed.strip() else None
    except ValueError:
        value = math.nan
    if value is not None and not math.isfinite(value):
        raise InputError(f"{what} must be a number, not {quote(typed)}.")
    return value
