"""The page for one visitor: start-up, a frame's cost, drag to paint, and the curves."""

import asyncio
import os
import shutil
import tempfile
import time

import numpy as np
from playwright.sync_api import sync_playwright

from engine import Scenario
from tests.benchmarks.classroom import drag
from tests.browser.driver import FLAGS, MODEL, App
from tests.serving import SocketVisitor, serving

# From the pointer's event to the first frame that the browser draws after the close-up has painted the answer.
WATCH_PAINTS = f"""() => {{
    window.delays = []
    const close = [...Bokeh.index.query((view) => view.rangelab && view.model.name != "map")][0]
    let [moved, answered] = [null, false]
    addEventListener("pointermove", (event) => (moved = event.timeStamp), true)
    ;{MODEL}("estimates").properties.data.change.connect(() => (answered = true))
    close.repainted.connect(() => {{
        const from = moved
        if (answered && from) requestAnimationFrame(() => delays.push(performance.now() - from))
        if (answered) [moved, answered] = [null, false]
    }})
}}"""


async def over_the_socket(server):
    rng = np.random.default_rng(0)
    visitor = await SocketVisitor.join(server)
    await drag(visitor, 1, rng)
    before = server.cpu_seconds()
    waits = await drag(visitor, 4, rng)
    rows = [
        ("One frame's server CPU, engine and drawing", f"{1000 * (server.cpu_seconds() - before) / len(waits):.1f} ms")
    ]

    first, curves, last = [], [], []
    for x in (-40, 5, 50):
        await visitor.drag(x, 160)
        start = time.perf_counter()
        visitor.gesture(kind="drop", layer="anchors", index=3, x=x, y=160)
        await visitor.sees('["opacity","1"]')
        first.append(time.perf_counter() - start)
        await visitor.sees("curves 500")
        curves.append(time.perf_counter() - start)
        await visitor.sees("Over 1,000 draws.")
        last.append(time.perf_counter() - start)
    rows += [("Release to first curves", f"{np.median(first):.2f} s")]
    rows += [("Release to 9 points × 500 trials", f"{np.median(curves):.1f} s")]
    rows += [("Release to the scoreboard's 1,000 as well", f"{np.median(last):.1f} s")]

    visitor.open(Scenario.load("vbl-paper").replace(k=200, particles=1000))
    await visitor.frame()
    waits = await drag(visitor, 4, rng)
    visitor.leave()
    return [*rows, ("An answer at K = 200, N_p = 1,000", f"{np.median(waits):.2f} s")]


def drag_to_paint(app):
    app.page.evaluate(WATCH_PAINTS)
    x, y = app.pixel(0, 180)
    app.page.mouse.move(x, y)
    app.page.mouse.down()
    for step in range(1, 41):
        app.page.mouse.move(x + 4 * step, y + 2 * step)
        app.page.wait_for_timeout(200)
    return np.percentile(app.page.evaluate("delays"), [50, 95])


def main():
    rows = []
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as empty:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)

        def solved_page(server):
            page = browser.new_context(viewport={"width": 1440, "height": 900}).new_page()
            return App(page, server)

        for case, environment in [("the very first time", {"NUMBA_CACHE_DIR": empty}), ("later", {})]:
            start = time.perf_counter()
            with serving(env=os.environ | environment) as server:
                app = solved_page(server)
                app.page.close()
                rows.append((f"Command to solved page, {case}", f"{app.solved_at - start:.1f} s"))
                for helper in server.processes()[1:]:
                    helper.kill()
        with serving() as server:
            solved_page(server).page.close()
            start = time.perf_counter()
            app = solved_page(server)
            rows.append(("Warm server to solved page, empty browser cache", f"{app.solved_at - start:.1f} s"))
            rows.append(
                ("Drag to paint, median and 95th percentile", "{:.0f} and {:.0f} ms".format(*drag_to_paint(app)))
            )
    with serving() as server:
        rows += asyncio.run(over_the_socket(server))
    print("| Measure | Result |\n|---|---|", *(f"| {measured} | {result} |" for measured, result in rows), sep="\n")


if __name__ == "__main__":
    main()
