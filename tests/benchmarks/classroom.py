"""A class of thirty against the real server, with two workers, on loopback. The load's own process shares the cores."""

import asyncio
import time

import numpy as np

from engine import Scenario
from tests.serving import SocketVisitor, serving

CLASS = 30
HEAVIEST = {"anchors": [{"x": 9 * i, "y": i * i - 200} for i in range(20)], "k": 1000, "particles": 1000}


async def drag(visitor, seconds, rng):
    """Without pause, as the browser does: the next position goes when the last is answered. Returns the waits."""
    waits, end = [], time.perf_counter() + seconds
    while (start := time.perf_counter()) < end:
        await visitor.drag(*rng.uniform([-100, 120], [100, 220]).tolist())
        waits.append(time.perf_counter() - start)
    return waits


async def join(server, count):
    return await asyncio.gather(*(SocketVisitor.join(server) for _ in range(count)))


async def visits(server, count):
    for _ in range(count // 10):
        for visitor in await join(server, 10):
            await visitor.drag(10, 150, "drop")
            visitor.leave()
    await asyncio.sleep(10)  # until their sessions have been cleared away


async def many_visits(server):
    await visits(server, 10)
    warm = server.megabytes()
    await visits(server, 200)
    yield "Memory after 200 visits, ten at a time", f"{server.megabytes() / warm - 1:+.0%} on {warm:.0f} MB"


async def one_class(server):
    rng = np.random.default_rng(0)
    await visits(server, 10)
    warm = server.megabytes()

    start = time.perf_counter()
    visitors = await join(server, CLASS)
    yield f"{CLASS} visitors join, solved", f"{time.perf_counter() - start:.1f} s"
    waits = await asyncio.gather(*(drag(visitor, 8, rng) for visitor in visitors))
    yield f"All {CLASS} drag: the slowest one's frames a second", f"{min(map(len, waits)) / 8:.1f}"
    yield "Memory per visitor", f"{(server.megabytes() - warm) / CLASS:.1f} MB"
    waits = await asyncio.gather(*(drag(visitor, 5, rng) for visitor in visitors[:5]))
    yield "5 drag: 95th percentile answer", f"{1000 * np.percentile(np.concatenate(waits), 95):.0f} ms"

    for visitor in visitors[-4:]:  # several, so that each worker is likely to have one
        visitor.open(Scenario.of({**HEAVIEST, "methods": ["bayes", "vbl", "mm", "tau", "mcmc"]}))
    waits = await drag(visitors[0], 6, rng)
    yield "1 drags while 4 run the heaviest scene: 95th percentile", f"{1000 * np.percentile(waits, 95):.0f} ms"

    for visitor in visitors:
        visitor.leave()
    await asyncio.sleep(25)
    yield "Memory once that class has left", f"{server.megabytes() / warm - 1:+.0%} on {warm:.0f} MB"

    [visitor] = await join(server, 1)
    visitor.open(Scenario.load("vbl-paper").replace(k=200, particles=1000))
    await asyncio.sleep(2)
    visitor.leave()
    await asyncio.sleep(1)
    before = server.cpu_seconds()
    await asyncio.sleep(2)
    yield "CPU from 1 s after a busy tab closes", f"{(server.cpu_seconds() - before) / 2:.0%}"


def main():
    async def report(measure, server):
        async for measured, result in measure(server):
            print(f"| {measured} | {result} |", flush=True)

    print("| Measure | Result |\n|---|---|")
    for measure in (one_class, many_visits):
        with serving("--workers", 2) as server:
            asyncio.run(report(measure, server))


if __name__ == "__main__":
    main()
