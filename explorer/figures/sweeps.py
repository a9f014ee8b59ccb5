"""A sweep's RMSE beside the bound: against its first key, with a panel for each combination of the others."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import holoviews as hv
import numpy as np
import pandas as pd

from engine.errors import InputError
from explorer.figures.curves import curves

MAX_PANELS = 12


def check_plottable(grid: Mapping[str, Sequence[Any]]) -> None:
    first, *others = list(grid.values()) or [[None]]
    if not all(isinstance(value, int | float) for value in first):
        raise InputError("--plot draws the RMSE against the first --vary key, whose values must be numbers.")
    if math.prod(map(len, others)) > MAX_PANELS:
        raise InputError(f"--plot draws a panel for each value of the later --vary keys, and at most {MAX_PANELS}.")


def sweep_panels(table: pd.DataFrame, keys: Sequence[str]) -> list[hv.Scatter]:
    across, *others = keys
    titles = [", ".join(f"{key} = {row[key]}" for key in others) for row in table.to_dict("records")]
    heights = table[["rmse", "rmse_low", "rmse_high", "bcrb"]].to_numpy(float)
    low, high = heights[heights > 0].min(), heights[np.isfinite(heights)].max()
    log_y = bool(high > 10 * low)  # so that one poor method does not flatten the rest
    margin = (high / low) ** 0.05 if log_y else 0.05 * (high - low)
    return [
        curves(
            rows, across, "rmse", band=("rmse_low", "rmse_high"), reference="bcrb", title=str(heading),
            log_x=_spans_decades(table[across].unique()), log_y=log_y,
            y_limits=(low / margin, high * margin) if log_y else (low - margin, high + margin),
        )
        for heading, rows in table.groupby(np.array(titles), sort=False)
    ]  # fmt: skip


def _spans_decades(values: np.ndarray) -> bool:
    """Whether the values crowd at the low end, as 5, 20, 100, 1000 do."""
    return bool(values.min() > 0 and values.max() >= 20 * values.min() and np.median(values) < 0.25 * values.max())
