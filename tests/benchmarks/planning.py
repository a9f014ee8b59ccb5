"""The floor map and the optimiser, on halls with random walls, against NumPy and against random search."""

import time

import numpy as np

from engine import Scenario
from engine.planning import FloorMap, optimise
from engine.planning.floor import floor_of

SIDE = 40


def hall(anchors, walls, seed=0):
    """A square hall, so that its map is 100 × 100, with its anchors bunched in one corner."""
    rng = np.random.default_rng(seed)
    starts = rng.uniform(0, SIDE, (walls, 2))
    ends = np.minimum(starts + rng.uniform(2, 10, (walls, 1)) * np.eye(2)[rng.integers(2, size=walls)], SIDE)
    area = [[0, 0], [SIDE, 0], [SIDE, SIDE], [0, SIDE]]
    scene = Scenario.load("uwb-hall").replace(area=area, walls=np.hstack([starts, ends]).tolist())
    return scattered(scene, anchors, 3, rng)


def scattered(scene, anchors, side, rng):
    return scene.replace(anchors=[{"x": x, "y": y, "z": 4} for x, y in rng.uniform(0, side, (anchors, 2)).tolist()])


def numpy_clear_links(scene):
    """Only the walls' part of the map, by testing every cell against every wall."""
    floor, clear = floor_of(scene), 0
    for x, y in scene.layout.anchors:
        dx, dy, cut = floor.x - x, floor.y - y, False
        for x1, y1, x2, y2 in scene.layout.walls - [x, y, x, y]:
            turn = x1 * y2 - y1 * x2
            between = ((x1 * dy - y1 * dx) * turn >= 0) & ((dx * y2 - dy * x2) * turn >= 0)
            cut |= between & ((dx * (y2 - y1) - dy * (x2 - x1)) / turn > 1)
        clear += ~cut
    return clear


def timed(work, repeats=1):
    """The result, and the median time in seconds."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        result = work()
        times.append(time.process_time() - start)
    return result, float(np.median(times))


def main():
    next(optimise(hall(3, 1)))  # compile
    print("| Anchors | Walls | Map | With worst failure | NumPy, walls alone | Ratio |\n|---|---|---|---|---|---|")
    rng = np.random.default_rng(1)
    for anchors, walls in [(8, 20), (50, 500)]:
        scene = scattered(hall(anchors, walls), anchors, SIDE, rng)
        _, ours = timed(lambda scene=scene: FloorMap(scene).summary, 15)
        _, failure = timed(lambda scene=scene: FloorMap(scene).worst_failure, 15)
        clear, peer = timed(lambda scene=scene: numpy_clear_links(scene))
        assert (clear != FloorMap(scene).clear_links).mean() < 1e-3
        times = " | ".join(f"{1e3 * each:.1f} ms" for each in (ours, failure, peer))
        print(f"| {anchors} | {walls} | {times} | {peer / ours:.0f}× |")

    print("\n| Anchors | Walls | Optimised p90 | Time | Best of 2,000 random | Time |\n|---|---|---|---|---|---|")
    for seed, (anchors, walls) in enumerate([(8, 20), (5, 10), (16, 60)]):
        scene = hall(anchors, walls, seed)
        ours, our_time = timed(lambda scene=scene: list(optimise(scene))[-1].p90)
        layouts = (scattered(scene, anchors, SIDE, rng) for _ in range(2000))
        peer, peer_time = timed(lambda layouts=layouts: min(FloorMap(each).summary.p90 for each in layouts))
        print(f"| {anchors} | {walls} | {ours:.4f} m | {our_time:.1f} s | {peer:.4f} m | {peer_time:.1f} s |")


if __name__ == "__main__":
    main()
