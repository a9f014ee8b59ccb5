"""The reference tables, and R's results on them."""

import json
from pathlib import Path

import numpy as np

FOLDER = Path(__file__).parent / "reference"
VALUES = json.loads((FOLDER / "values.json").read_text())


def table(name):
    numbers = np.loadtxt(FOLDER / f"{name}.csv", delimiter=",", skiprows=1)
    return numbers[:, :-1], numbers[:, -1]


def gap(name, coef, key):
    """The largest difference in fitted values from the reference's, in scales."""
    return np.abs((coef - np.array(VALUES[name][key])) @ table(name)[0].T).max() / VALUES[name]["scale"]


def counts_of(name):
    rows = VALUES[name]["resamples"]
    return np.array([np.bincount(each, minlength=len(each)) for each in rows], dtype=float)
