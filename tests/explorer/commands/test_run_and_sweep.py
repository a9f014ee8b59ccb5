import io
import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

from engine import InputError, Scenario, simulate
from engine.estimators.registry import METHODS
from explorer.cli import app

# Once u passes 1, this says so and then waits, or crashes its process.
STALLING = """
import os, time

def stall(ranges, assumptions, options, rng):
    time.sleep(0.01)
    if ranges.covariances[0, 0, 0] > 1:
        time.sleep(2)
        {}
    return 0, 0
"""


def invoke(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture(autouse=True)
def _forget_plugins():
    yield
    for name in [name for name, method in METHODS.items() if method.plugin]:
        del METHODS[name]


def test_run_writes_strict_json_with_the_scenes_methods():
    result = json.loads(invoke("run", "vbl-paper", "--json", "--trial", 2).stdout, parse_constant=pytest.fail)
    scene = Scenario.load("vbl-paper")
    assert result["truth"] == simulate(scene, 2)[1].position.tolist()
    assert result["bcrb"] == pytest.approx(7.276, abs=0.01)
    assert tuple(result["estimates"]) == scene.methods
    assert all(each["error"] < 100 for each in result["estimates"].values())
    assert result["estimates"]["pso-perfect"]["knows_labels"]


def test_run_says_why_a_method_has_no_answer():
    arguments = ["run", "vbl-paper", "--set", 'anchors=[{"x": 90, "y": 0}]', "--methods", "mm,vbl"]
    mm = json.loads(invoke(*arguments, "--json").stdout)["estimates"]["mm"]
    assert (mm["position"], mm["status"]) == (None, "too-few-anchors")
    assert re.search(rf"mm .*{re.escape(mm['message'])}\nvbl .*uses the prior", invoke(*arguments).stdout)


def test_the_documented_plugin_joins_run_and_sweep(tmp_path):
    page = (Path(__file__).parents[3] / "docs" / "research.md").read_text(encoding="utf-8")
    plugin = tmp_path / "huber.py"
    plugin.write_text(re.search(r"`huber.py`:\s*```python\n(.*?)```", page, re.S)[1] + "print('noise')")
    assert json.loads(invoke("run", "vbl-paper", "--plugin", plugin, "--json").stdout)["estimates"]["huber"]["area"] > 0
    result = invoke("sweep", "vbl-paper", "--plugin", plugin, "--methods", "huber,ls", "--trials", 30, "--jobs", 1)
    huber, ls = pd.read_csv(io.StringIO(result.stdout)).itertuples()
    assert huber.rmse < ls.rmse
    assert huber.failures == 0


def test_sweep_writes_its_table_and_plot_and_marks_the_methods(tmp_path):
    files = ["--out", tmp_path / "t.csv", "--plot", tmp_path / "t.svg"]
    result = invoke("sweep", "vbl-paper", "--vary", "u=0,25", "--trials", 5, "--methods", "vbl,pso-perfect", *files)
    assert result.stdout == ""
    assert "pso-perfect (knows the labels)" in result.stderr
    assert pd.read_csv(tmp_path / "t.csv").u.tolist() == [0, 0, 25, 25]
    assert "PSO perfect (knows the labels)" in (tmp_path / "t.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--out", "absent/t.csv"], "folder is missing"),
        (["--vary", "u=1", "--plot", "t.gif"], "gif"),
        (["--vary", "nlos_per=link", "--plot", "t.svg"], "must be numbers"),
        (["--vary", "u=1", "--plot", "t.svg", "--out", "t.svg"], "would be overwritten"),
        (["--methods", ","], "at least one"),
    ],
)
def test_sweep_refuses_before_it_works(arguments, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises((InputError, OSError), match=cause):
        invoke("sweep", "vbl-paper", "--trials", 1_000_000, *arguments)


@pytest.mark.skipif(os.name != "posix", reason="signals a process group")
@pytest.mark.parametrize(
    ("event", "status", "said"),
    [(f"os.killpg(0, {signal.SIGINT:d}); time.sleep(60)", 130, "Stopped early"), ("os._exit(1)", 2, "process died")],
    ids=["ctrl-c", "crash"],
)
def test_a_sweep_that_stops_keeps_its_finished_points(tmp_path, event, status, said):
    (tmp_path / "stall.py").write_text(STALLING.format(event))
    command = "-X importtime -m explorer sweep vbl-paper --vary u=0,9 --trials 20 --jobs 2 --plugin stall.py"
    done = subprocess.run(
        [sys.executable, *command.split(), "--methods", "stall"],
        cwd=tmp_path, capture_output=True, text=True, timeout=300, start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job inherits it ignored
    )  # fmt: skip
    assert done.returncode == status
    assert said in done.stderr
    assert not re.search(r"Traceback|\| +(panel|bokeh|holoviews)\b", done.stderr)
    assert pd.read_csv(io.StringIO(done.stdout)).u.tolist() == [0]
