"""Every feature through Python, the command and the page, at the usual size and at ten times it, on random scenes."""

import shutil
import tempfile
import time
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from playwright.sync_api import sync_playwright

from engine import Scenario, locate, simulate, sweep
from engine.logs import locate_log, read_log
from engine.planning import FloorMap, optimise
from engine.studies.coverage import coverage_study
from tests.benchmarks.planning import SIDE, hall, scattered
from tests.benchmarks.processes import command
from tests.browser.driver import FLAGS, MODEL, App
from tests.engine.logs.simulated import HALL, simulate_log
from tests.serving import serving

RNG = np.random.default_rng(8)


def random_scene(anchors=6, **settings):
    places = RNG.uniform(-200, 200, (anchors, 2)).round().tolist()
    channel = {"los_std": 15, "nlos_mean": 90, "nlos_std": 40, "nlos_ratio": 0.3, "u": 16}
    return Scenario.of({"anchors": [{"x": x, "y": y} for x, y in places], **channel, **settings})


def one_draw(scene):
    ranges, truth = simulate(scene)
    return [locate(ranges, scene.assumptions, name, labels=truth.labels) for name in scene.methods]


def answer(app, source, column="x"):
    """Seconds from a press of New noise, timed in the browser, until a source has changed."""
    script = f"""([source, column, button]) => new Promise((resolve, reject) => {{
        setTimeout(() => reject("no answer"), 20000)
        const [start, watched] = [performance.now(), {MODEL}(source)]
        const before = String(watched.data[column])
        const changed = () => String(watched.data[column]) != before && resolve((performance.now() - start) / 1000)
        watched.properties.data.change.connect(changed)
        button.click()
    }})"""
    button = app.page.get_by_role("button", name="New noise").element_handle()
    return app.page.evaluate(script, [source, column, button])


def until(app, action, words):
    start = time.perf_counter()
    action()
    app.page.get_by_text(words).locator("visible=true").first.wait_for(timeout=300_000)
    return time.perf_counter() - start


def features(folder, visit):
    """The feature and size, then its Python call, its command and its use in the page; None where it has none."""

    def saved(scene):
        (folder / "scene.json").write_text(scene.to_json())
        return folder / "scene.json"

    sizes = [{}, {"anchors": 60}, {"k": 100}, {"particles": 200}, {"replicates": 5000}, {"nlos_per": "link"}]
    for size in [*sizes, {"nlos_per": "link", "anchors": 60}]:
        scene, label = random_scene(**size), ", ".join(f"`{key}` {value}" for key, value in size.items()) or "usual"
        page = lambda scene=scene: answer(visit(scene), "estimates")  # noqa: E731
        yield f"One draw, {label}", partial(one_draw, scene), f"run {saved(scene)}", page

    for particles in (20, 200):
        scene = random_scene(particles=particles)
        yield f"Inside VBL, N_p {particles}", None, None, lambda s=scene: answer(visit(s, "Inside VBL"), "vbl-estimate")

    scene = random_scene()
    for trials in (50, 500):
        call = partial(sweep, scene, {"u": range(0, 201, 25)}, trials)
        page = lambda: until(app := visit(scene), lambda: app.button("New noise"), "Over 1,000 draws.")  # noqa: E731
        words = f"sweep {saved(scene)} --vary u=0:200:25 --trials {trials}"
        yield f"Curves, 9 × {trials} trials", call, words, page if trials == 500 else None

    for trials in (20, 200):
        call = partial(coverage_study, np.arange(10) / 20, trials)
        yield f"Coverage study, 10 × {trials} trials", call, f"coverage --trials {trials}", None

    ranges, anchors = folder / "ranges.csv", folder / "anchors.csv"
    pd.DataFrame({"anchor": [f"A{i}" for i in range(8)], "x": HALL[:, 0], "y": HALL[:, 1]}).to_csv(anchors, index=False)
    for fixes in (600, 6000):
        log, _ = simulate_log(fixes=fixes, seed=fixes)
        names = [f"A{i}" for i in log.anchor_index]
        pd.DataFrame({"fix": log.fix_index, "anchor": names, "range": log.values.round(3)}).to_csv(ranges, index=False)

        def page(fixes=fixes):
            app = visit(None, "Your data")
            drop = partial(app.page.locator("input[type=file][multiple]").set_input_files, [ranges, anchors])
            return until(app, drop, f"Located {fixes:,} fixes")

        call = lambda: locate_log(read_log(ranges, anchors))  # noqa: E731
        yield f"A log of {8 * fixes:,} rows", call, f"locate {ranges} --anchors {anchors}", page

    for count, walls in [(8, 20), (50, 500)]:
        scene = scattered(hall(count, walls), count, SIDE, RNG)

        def page(scene=scene):
            app = visit(scene, "Plan")
            return redraw_after_a_move(app)

        yield (
            f"Floor map, {count} anchors, {walls} walls",
            lambda s=scene: FloorMap(s).summary,
            f"plan {saved(scene)}",
            page,
        )

    for count in (4, 40):
        scene = hall(count, 20)
        page = lambda s=scene: until(app := visit(s, "Plan"), lambda: app.button("Optimise"), "percentile went")  # noqa: E731
        yield f"Optimising {count} anchors", lambda s=scene: list(optimise(s)), f"plan {saved(scene)} --optimize", page


def redraw_after_a_move(app):
    script = f"""() => new Promise((resolve, reject) => {{
        setTimeout(() => reject("no answer"), 20000)
        const [start, view] = [performance.now(), Bokeh.index.find_one({MODEL}("plan-map"))]
        const painted = () => view.repainted.connect(() => resolve((performance.now() - start) / 1000))
        ;{MODEL}("plan-figures").properties.data.change.connect(painted)
        view.rangelab.move({{layer: "anchors", index: 0}}, {{x: 11, y: 13}}, "drag")
    }})"""
    return app.page.evaluate(script)


def in_python(call):
    """Seconds once warm, and the peak of what NumPy and Python allocate."""
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    start = time.perf_counter()
    call()
    return time.perf_counter() - start, peak


def main():
    print("| Feature | Python | Command, start-up included | Page, and the server's memory |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder, serving() as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)

        def visit(scene, tab=None):
            app = App(browser.new_page(viewport={"width": 1440, "height": 900}), server, scene)
            if tab:
                app.tab(tab)
            app.page.wait_for_timeout(3000 if tab else 500)
            return app

        for name, call, words, page in features(Path(folder), visit):
            costs = [call and in_python(call), words and command(words), page and (page(), server.megabytes())]
            for context in browser.contexts:
                context.close()
            cells = ["{:.2g} s, {:.0f} MB".format(*cost) if cost else "" for cost in costs]
            print(f"| {name} | {' | '.join(cells)} |", flush=True)
    print(f"| `rangelab --help` | | {command('--help')[0]:.2g} s | |")


if __name__ == "__main__":
    main()
