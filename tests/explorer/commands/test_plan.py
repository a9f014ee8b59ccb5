import io
import json
import subprocess
import sys

import pandas as pd
import pytest

from engine import Scenario
from engine.planning import FloorMap

HALL = Scenario.load("uwb-hall")


def strict(text):
    return json.loads(text, parse_constant=pytest.fail)


def test_optimising_writes_results_that_agree(rangelab, tmp_path):
    anchors = [{"name": "=1+1", "x": 1, "y": 1, "z": 3, "locked": True}, *({"x": x, "y": 2} for x in (1, 2, 3))]
    start = HALL.replace(anchors=anchors)
    (tmp_path / "hall.json").write_text(start.to_json())
    files = ["--out", "out.json", "--save", "best.json", "--mounting", "list.csv", "--report", "plan.html"]
    run = rangelab("plan", "hall.json", "--optimize", "--json", *files, cwd=tmp_path)
    assert (run.returncode, run.stdout) == (0, "") and "went from" in run.stderr

    result, best = strict((tmp_path / "out.json").read_text()), Scenario.load(tmp_path / "best.json")
    assert result["p50"] < result["p90"] == FloorMap(best).summary.p90 < FloorMap(start).summary.p90 / 5
    assert result["worst"] > result["p90"]
    assert best.replace(anchors=result["anchors"]) == best and best.anchors[0] == start.anchors[0]
    listed = pd.read_csv(io.StringIO((tmp_path / "list.csv").read_text()))
    assert listed[["x", "y"]].to_numpy() == pytest.approx(best.layout.anchors)
    assert listed.iloc[0].tolist() == ["'=1+1", 1, 1, 3, 0.03, 1]
    assert f"{result['p90']:.3f} m" in (tmp_path / "plan.html").read_text(encoding="utf-8")


def test_an_infinite_bound_is_null_and_counted(rangelab):
    result = strict(rangelab("plan", "uwb-hall", "--json", "--set", "reach=17").stdout)
    assert result["p50"] > 0 and result["p90"] is None and result["worst"] is None
    assert result["no_fix"] == FloorMap(HALL.replace(reach=17)).summary.no_fix


def test_the_table_names_its_bound_and_needs_no_drawing_library():
    command = [sys.executable, "-X", "importtime", "-m", "explorer", "plan", "vbl-paper", "--check"]
    run = subprocess.run(command, capture_output=True, encoding="utf-8", check=True)
    assert run.stdout.split()[0] == "Bound" and "Simulated RMSE" in run.stdout and "no area" in run.stderr
    assert not any(f" {name}\n" in run.stderr for name in ("panel", "bokeh", "matplotlib"))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--set", "area=[[0,0],[1,1],[2,2]]"], "area"),
        (["--fewest"], "goal"),
        (["--report", "plan.pdf"], "HTML"),
    ],
)
def test_bad_input_names_its_cause(rangelab, tmp_path, arguments, cause):
    run = rangelab("plan", "vbl-paper", *arguments, cwd=tmp_path)
    assert (run.returncode, run.stdout) == (2, "") and cause in run.stderr and "Traceback" not in run.stderr
