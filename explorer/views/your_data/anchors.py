"""The table of anchors: a switch for each, and what the log says about it."""

from typing import Any

import numpy as np
import pandas as pd

from engine.logs import Log
from engine.logs.results import FAULTS

COLUMNS = [
    {"key": "on", "label": "On", "edit": "check", "align": "left"},
    {"key": "name", "label": "Anchor", "align": "left"},
    {"key": "fixes", "label": "Fixes", "help": "How many fixes heard it."},
    {"key": "blocked", "label": "Blocked", "help": "The share of its links that seem blocked."},
    {"key": "offset", "label": "Offset (m)", "help": "How much too long its clear ranges are, ± one deviation."},
    {"key": "verdict", "label": "Its place", "align": "left"},
    {"key": "mend", "label": "", "help": "Move it to where it seems to be", "edit": "button"},
]


def rows(log: Log, off: set[str], diagnosis: pd.DataFrame | None) -> list[dict[str, Any]]:
    """`diagnosis` is None while it is being made."""
    shown: list[dict[str, Any]] = [
        {"on": name not in off, "name": name[:40], "verdict": "switched off" if name in off else "checking…"}
        for name in log.anchor_names
    ]
    explained = set()  # each sentence is shown once
    for row, found in zip(shown, [] if diagnosis is None else diagnosis.to_dict("records"), strict=False):
        if not row["on"]:
            continue
        row |= {"fixes": f"{found['fixes']:,}", "verdict": found["verdict"]}
        if np.isfinite(found["blocked"]):
            row |= {
                "blocked": f"{found['blocked']:.0%}",
                "offset": f"{found['offset']:+.2f} ± {found['offset_std']:.2f}",
            }
        if found["verdict"] in FAULTS:
            row |= {"verdict": f"▲ {found['verdict']}", "mend": "Move it ➜" * bool(np.isfinite(found["x"]))}
        if found["verdict"] in (*FAULTS, "cannot tell") and found["note"] not in explained:
            row["note"] = found["note"]
            explained.add(found["note"])
    return shown


def mended_places(diagnosis: pd.DataFrame, anchor: int) -> dict[str, tuple[float, float]]:
    """Where this anchor seems to be and, if it was swapped, where the other does."""
    found = diagnosis.iloc[anchor]
    involved = diagnosis[diagnosis["anchor"].isin([found["anchor"], found["swapped_with"]])].dropna(subset=["x"])
    return {name: (x, y) for name, x, y in involved[["anchor", "x", "y"]].to_numpy()}
