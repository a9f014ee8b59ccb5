"""A simulated log, so that there is something to try without a file of one's own."""

import numpy as np
import pandas as pd

from engine.logs.reading.sources import Source
from engine.walls import walled_links

TAG_HEIGHT = 1.2
MISPLACED = "A6"  # listed 0.9 m from where it hangs

_ANCHORS = np.array(
    [[1, 1, 3], [15, 0.5, 4], [29, 1, 3], [29.5, 9, 4], [29, 17, 3], [15, 17.5, 4], [1, 17, 3], [0.5, 9, 4]],
    dtype=float,
)
_RACKS = np.array([[10, 7.5, 13, 7.5], [18, 10.5, 21, 10.5], [25.5, 2, 27.5, 4.5]], dtype=float)


def sample_files(seed: int = 1) -> dict[str, Source]:
    """The ranges, the anchors and the truth of a UWB tag that is carried round a 30 m × 18 m hall with three racks."""
    rng = np.random.default_rng(seed)
    turn = np.linspace(0, 2 * np.pi, 160, endpoint=False)
    path = np.column_stack([15 + 11.5 * np.cos(turn), 9 + 5.5 * np.sin(turn) + 1.2 * np.sin(3 * turn)])
    blocked = np.array([walled_links(position, _ANCHORS[:, :2].copy(), _RACKS) for position in path])
    blocked |= rng.random(blocked.shape) < 0.08  # by whoever carries the tag
    distances = np.linalg.norm(np.c_[path, np.full(len(path), TAG_HEIGHT)][:, None] - _ANCHORS, axis=2)
    measured = distances + 0.12 + rng.normal(0, 0.07, blocked.shape) + blocked * rng.exponential(1.5, blocked.shape)
    millimetres = np.where(rng.random(blocked.shape) < 0.06, 100_000, np.rint(1000 * measured)).astype(int)

    names, fixes = [f"A{i}" for i in range(1, len(_ANCHORS) + 1)], np.arange(1, len(path) + 1)
    listed = pd.DataFrame(_ANCHORS, index=pd.Index(names, name="anchor"), columns=["x", "y", "z"])
    listed["x"] += 0.9 * (listed.index == MISPLACED)
    tables = {
        "ranges": pd.DataFrame(millimetres, pd.Index(fixes, name="fix"), [f"{name} range (mm)" for name in names]),
        "anchors": listed,
        "truth": pd.DataFrame(path.round(3), pd.Index(fixes, name="fix"), ["x", "y"]),
    }
    return {kind: Source(f"simulated-{kind}.csv", table.to_csv().encode()) for kind, table in tables.items()}
