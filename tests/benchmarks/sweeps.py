"""Sweeps, curves and saved figures: wall time, scaling over workers, and memory. Run it on a quiet machine."""

import subprocess
import sys
import tempfile
import time

import holoviews as hv

from engine import Scenario, sweep
from explorer.figures.curves import curves
from explorer.figures.saving import figure_bytes
from tests.benchmarks.processes import command

SCENE = Scenario.load("vbl-paper")
NINE_POINTS = {"u": range(0, 201, 25)}
# In a fresh process, which is how a script meets the workers. It prints the seconds of a warm sweep.
SCRIPT = """
import sys, time
from engine import Scenario, sweep
scene = Scenario.load("vbl-paper")
sweep(scene, {}, 1)
start = time.perf_counter()
sweep(scene, {"u": range(0, 201, 25)}, int(sys.argv[1]), jobs=int(sys.argv[2]))
print(time.perf_counter() - start)
"""


def in_python(trials, jobs):
    return float(subprocess.check_output([sys.executable, "-c", SCRIPT, str(trials), str(jobs)]))


def cpu_ms(action, repeats=5):
    action()
    start = time.process_time()
    for _ in range(repeats):
        action()
    return 1000 * (time.process_time() - start) / repeats


def drawing():
    table = sweep(SCENE, NINE_POINTS, 20, jobs=1)

    def chart(counter=0):
        shifted = table.assign(rmse=table.rmse + counter)
        return curves(shifted, "u", "rmse", band=("rmse_low", "rmse_high"), reference="bcrb", mark=25)

    def render(stream):
        return hv.renderer("bokeh").get_plot(hv.DynamicMap(chart, streams=[stream]))

    yield "Curves of eight methods, first render", f"{cpu_ms(lambda: render(hv.streams.Counter())):.0f} ms CPU"
    plot = render(stream := hv.streams.Counter())
    yield "The same, one update", f"{cpu_ms(stream.event):.0f} ms CPU"
    yield "The same, saved as SVG", f"{cpu_ms(lambda: figure_bytes(plot.state, 'svg'), 2):.0f} ms CPU"


def rows():
    yield from drawing()
    for trials in (5, 500):
        one, two = in_python(trials, 1), in_python(trials, 2)
        yield (
            f"`sweep()`, 9 points × {trials} trials, one and two workers",
            f"{one:.2f} s, {two:.2f} s: {one / two:.2f}×",
        )
    nine = "sweep vbl-paper --vary u=0:200:25"
    yield "`rangelab sweep`, 9 × 500, start-up included", "{:.1f} s, {:.0f} MB".format(*command(f"{nine} --trials 500"))
    (one, _), (two, _) = (command(f"{nine} --trials 2000 --jobs {jobs}") for jobs in (1, 2))
    yield "The same, 9 × 2,000, one and two workers", f"{one:.1f} s, {two:.1f} s: {one / two:.2f}×"
    few, many = (command(f"sweep vbl-paper --methods em --trials {trials}")[1] for trials in (1000, 100_000))
    yield "Peak memory at 1,000 and 100,000 trials of one method", f"{few:.0f} MB, {many:.0f} MB"
    with tempfile.TemporaryDirectory() as folder:
        yield "`rangelab reproduce`", "{:.0f} s, {:.0f} MB".format(*command(f"reproduce --out {folder}"))


def main():
    print("| Job | Cost |\n|---|---|")
    for job, cost in rows():
        print(f"| {job} | {cost} |", flush=True)


if __name__ == "__main__":
    main()
