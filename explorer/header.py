"""The menus and buttons along the top."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

import panel_material_ui as pmui

from engine import InputError, Scenario
from engine.scenario import MAX_FILE_BYTES
from explorer.live.visitor import Visitor
from explorer.live.work import download
from explorer.scenes import built_in_scenes
from explorer.script import as_python
from explorer.widgets.toolbar import Toolbar
from explorer.widgets.upload import Files, Upload
from explorer.writing import to_csv

FORMATS = {"svg": "SVG", "pdf": "PDF", "png": "PNG", "csv": "Its numbers, as CSV"}
_BUTTON = {"textTransform": "none", "color": "white", "whiteSpace": "nowrap", "fontSize": "0.875rem", "minWidth": 0}
_BAR = {"background": "none", "color": "white", "boxShadow": "none", "& .MuiButton-root": _BUTTON}


class Header:
    def __init__(self, visitor: Visitor) -> None:
        self._visitor, self._store = visitor, visitor.store
        self._menus = pmui.MenuBar(
            sx=_BAR, margin=0, align="center", on_click=visitor.guarded(lambda item: item["run"]())
        )
        opener = Upload(
            visitor, self._open, MAX_FILE_BYTES, label="Open…", accept=".json", compact=True, margin=0, align="center"
        )
        buttons = [
            ("New noise", "casino", "draw the truth and the ranges again.", self._reseed),
            ("Undo", "undo", "take back the last change (Ctrl+Z).", self._store.undo),
            ("Reset", "restart_alt", "return to the scene as it was opened.", self._store.reset),
            ("Share", "link", "a link that restores all of this.", self._share),
            ("Projector", "present_to_all", "large type, thick lines, and the truth hidden.", self._project),
        ]
        self._toolbar = Toolbar([(label, icon, about, visitor.guarded(run)) for label, icon, about, run in buttons])
        self.items = [self._menus, opener, self._toolbar]

    def offer(self, figures: dict[str, Callable[[], Any]], shows_scene: bool) -> None:
        """Suit the current tab, with its figures under Export."""
        self._toolbar.inactive = [] if shows_scene else ["New noise", "Undo", "Reset"]
        scenes = [{"label": scene.name, "run": partial(self._store.open, scene)} for scene in built_in_scenes()]
        save = {"label": "Save this scene", "icon": "save", "run": self._save}
        exports = [
            {
                "label": title,
                "items": [
                    {"label": label, "run": partial(self._export, title, figure, kind)}
                    for kind, label in FORMATS.items()
                ],
            }
            for title, figure in figures.items()
        ]
        script = {"label": "Copy as Python", "icon": "code", "run": self._copy_script}
        self._menus.items = [
            {"label": "Scene", "icon": "map", "items": [*scenes, None, save]},
            {"label": "Export", "icon": "download", "items": [*exports, *[None, script] * shows_scene]},
        ]

    def _open(self, files: Files) -> None:
        name, content = files[0]
        try:
            self._store.open(Scenario.parse(content))
        except InputError as error:
            raise InputError(f"{name}: {error}") from None

    def _save(self) -> None:
        self._visitor.bridge.download(f"{_file_name(self._store.scene.name)}.json", self._store.scene.to_json())

    def _reseed(self) -> None:
        self._store.edit(seed=self._store.scene.seed + 1)

    def _share(self) -> None:
        self._visitor.bridge.tell("copy", title="This link restores the scene, the seed and the view")

    def _project(self) -> None:
        on = not self._store.projector
        self._store.param.update(projector=on, show_truth=not on)

    def _copy_script(self) -> None:
        script = as_python(self._store)
        self._visitor.bridge.tell("copy", title="A script that remakes this result", text=script)

    def _export(self, title: str, build: Callable[[], Any], kind: str) -> None:
        figure = build()

        def render() -> str | bytes:
            from explorer.figures.saving import figure_bytes, figure_table  # Matplotlib is slow to import

            return to_csv(figure_table(figure)) if kind == "csv" else figure_bytes(figure, kind)

        download(self._visitor, f"{_file_name(title)}.{kind}", render)


def _file_name(title: str) -> str:
    return re.sub(r"\W+", "-", title.lower()).strip("-")[:60] or "scene"
