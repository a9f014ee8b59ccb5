import itertools
import os
import signal
import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest

from engine import InputError, Scenario
from engine.bounds import bcrb
from engine.estimators.plugins import load_plugins
from engine.estimators.registry import METHODS
from engine.studies.chunks import Interrupted
from engine.studies.sweep import sweep
from engine.studies.trials import run_trials

SCENE = Scenario.load("vbl-paper")
WITNESS = """
import os, pathlib, time

def witness(ranges, assumptions, options, rng):
    (pathlib.Path(__file__).parent / f"{os.getpid()}.pid").touch()
    time.sleep(0.002)
    return ranges.anchors.mean(axis=0) + rng.normal(size=2)
"""


@pytest.fixture
def witness(tmp_path):
    """A plug-in that leaves a file for each process that runs it."""
    path = tmp_path / "witness.py"
    path.write_text(WITNESS)
    load_plugins([path])
    yield path
    del METHODS["witness"]


def numbers(table):
    return table.drop(columns="ms_per_fix")


def test_a_grid_has_a_row_per_point_and_method_in_order():
    table = sweep(SCENE, {"target.variance": np.array([25, 400]), "k": (1, 4)}, 20, ["prior", "em"], jobs=1)
    assert " ".join(table) == "target.variance k method rmse rmse_low rmse_high coverage area failures ms_per_fix bcrb"
    assert table.iloc[:, :3].values.tolist() == list(map(list, itertools.product([25, 400], [1, 4], ["prior", "em"])))
    last = SCENE.replace(**{"target.variance": 400, "k": 4})
    assert table.rmse.iloc[-1] == run_trials(last, ["em"], 0, 20)["em"].summary()["rmse"]
    assert table.bcrb.iloc[-1] == bcrb(last)
    assert table.rmse[4] == pytest.approx(4 * table.rmse[0])  # the same noise at every point


def test_an_iteration_is_a_run_stopped_there():
    along = sweep(SCENE, {"iteration": [1, 3, 40]}, 20, ["vbl"], jobs=1)
    stopped = sweep(SCENE, {"iterations": [1, 3, 40]}, 20, ["vbl"], jobs=1)
    np.testing.assert_allclose(along.rmse, stopped.rmse)
    assert along.coverage.isna().all()


def test_replicates_are_capped_unless_they_are_varied():
    capped = sweep(SCENE, {}, 3, ["mm"], jobs=1)
    varied = sweep(SCENE, {"replicates": [100, 500]}, 3, ["mm"], jobs=1)
    assert capped.area[0] == varied.area[0] != varied.area[1]


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"vary": {"u": [25, -1]}}, "u:"),
        ({"vary": {"u": []}}, "u:"),
        ({"vary": {"u": 25}}, "u:"),
        ({"vary": {"uu": [1]}}, "uu:"),
        ({"vary": {"methods": ["em"]}}, "methods:"),
        ({"vary": {"seed": itertools.count()}}, "10,000 points"),
        ({"vary": {"u": range(200), "k": range(1, 200)}}, "10,000 points"),
        ({"vary": {"iteration": [1.5]}}, "whole numbers"),
        ({"vary": {"iteration": [1000]}, "trials": 10**6}, "50,000,000"),
        ({"trials": 0}, "trials:"),
        ({"trials": 10**9}, "trials:"),
        ({"jobs": 0}, "jobs:"),
        ({"methods": []}, "methods:"),
        ({"methods": ["nope"]}, "nope"),
        ({"scheduler": "nonsense://"}, "Dask scheduler"),
    ],
)
def test_bad_input_is_refused_by_name(change, named):
    with pytest.raises(InputError, match=named):
        sweep(SCENE, **{"vary": {}, "trials": 2, "methods": ["prior"]} | change)


def test_ctrl_c_keeps_the_finished_points():
    def interrupt(done, _total):
        if done > 20:
            raise KeyboardInterrupt

    with pytest.raises(Interrupted) as caught:
        sweep(SCENE, {"u": [0, 1, 2, 3]}, 10, ["em"], jobs=1, progress=interrupt)
    pd.testing.assert_frame_equal(numbers(caught.value.table), numbers(sweep(SCENE, {"u": [0, 1]}, 10, ["em"], jobs=1)))


def test_memory_grows_only_by_the_results():
    def peak(trials):
        tracemalloc.start()
        sweep(SCENE, {}, trials, ["vbl"], jobs=1)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    peak(1)
    assert peak(1100) - peak(100) < 1000 * 300


@pytest.mark.parametrize("threaded", [False, True], ids=["forked", "spawned"])
def test_workers_give_the_same_numbers_to_a_script_with_no_main_guard(witness, tmp_path, threaded):
    (tmp_path / "script.py").write_text(f"""
import threading
from engine import Scenario
from engine.estimators.plugins import load_plugins
from engine.studies import chunks
from engine.studies.sweep import sweep

chunks.start_seconds = lambda: 0
if {threaded}:
    threading.Thread(target=threading.Event().wait, daemon=True).start()
print("started")
load_plugins(["witness.py"])
sweep(Scenario.load("vbl-paper"), {{"u": [0, 50]}}, 40, ["witness", "vbl"], jobs=2).to_pickle("table")
""")
    done = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert (done.stdout, done.stderr) == ("started\n", "")
    assert len(list(tmp_path.glob("*.pid"))) > 1
    alone = sweep(SCENE, {"u": [0, 50]}, 40, ["witness", "vbl"], jobs=1)
    pd.testing.assert_frame_equal(numbers(pd.read_pickle(tmp_path / "table")), numbers(alone), check_exact=True)


def test_a_small_job_starts_no_workers(witness, monkeypatch):
    monkeypatch.setattr("engine.studies.chunks.start_seconds", lambda: 60)
    sweep(SCENE, {}, 5, ["witness"], jobs=2)
    assert [path.stem for path in witness.parent.glob("*.pid")] == [str(os.getpid())]


def test_a_cluster_gives_the_same_numbers_though_a_worker_is_killed(witness):
    distributed = pytest.importorskip("distributed")
    arguments = (SCENE, {"u": [0, 50]}, 100, ["witness", "prior"])
    killed = []

    def kill_one(done, total):
        if not killed and done > total / 4:
            killed.append(int(next(witness.parent.glob("*.pid")).stem))
            assert killed[0] != os.getpid()
            os.kill(killed[0], signal.SIGKILL)

    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, silence_logs=50, **options) as cluster:
        witness.unlink()  # the workers must not need the file
        table = sweep(*arguments, scheduler=cluster.scheduler_address, progress=kill_one)
    assert killed
    pd.testing.assert_frame_equal(numbers(table), numbers(sweep(*arguments, jobs=1)), check_exact=True)
