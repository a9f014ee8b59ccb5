"""How long a large log takes to read, beside pandas.read_csv, which only splits it.

python tests/benchmarks/reading.py [RANGES]
"""

import io
import sys
from time import process_time

import numpy as np
import pandas as pd

from engine.logs import read_log


def main(count=1_000_000):
    rng = np.random.default_rng(0)
    anchors, tags = rng.uniform(0, 30, (8, 2)), rng.uniform(0, 30, (count // 8, 2))
    ranges = (np.linalg.norm(tags[:, None] - anchors, axis=2) + rng.normal(0, 0.1, (len(tags), 8))).round(3)
    names = np.array([f"A{i}" for i in range(8)])
    fix, anchor = np.divmod(np.arange(ranges.size), 8)
    stamps = np.datetime_as_string(np.datetime64("2024-01-31", "ms") + 100 * fix + anchor)
    long = {"anchor": names[anchor], "range": ranges.ravel()}
    listed = ("anchors.csv", pd.DataFrame(anchors, names, ["x", "y"]).to_csv(index_label="anchor").encode())

    print("| Form | Ranges | read_log (s) | ÷ pandas.read_csv |\n|---|---|---|---|")
    for form, table, style in [
        ("Long", pd.DataFrame({"fix": fix, **long}), {}),
        ("Wide", pd.DataFrame(ranges, columns=names), {}),
        ("ISO times, decimal commas", pd.DataFrame({"time": stamps, **long}), {"sep": ";", "decimal": ","}),
    ]:
        content = table.to_csv(index=False, **style).encode()
        start = process_time()
        log = read_log(("ranges.csv", content), listed)
        middle = process_time()
        pd.read_csv(io.BytesIO(content), **style)
        ours, peer = middle - start, process_time() - middle
        print(f"| {form} | {len(log.values):,} | {ours:.1f} | {ours / peer:.0f}× |")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
