import io
import json
import shlex

import pandas as pd
import pytest
from typer.testing import CliRunner

from engine import InputError
from explorer.cli import app
from explorer.figures.papers import FIGURES


def invoke(command):
    return CliRunner().invoke(app, shlex.split(command)[1:], catch_exceptions=False)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("figures")
    invoke(f"rangelab reproduce --out '{folder}' --trials 3 --seed 5 --format svg --jobs 1")
    return folder


def test_all_twelve_figures_come_with_their_numbers(folder):
    assert len(FIGURES) == len(list(folder.glob("*.svg"))) == len(list(folder.glob("*.csv"))) == 12
    assert pd.read_csv(folder / "vbl-2.csv").groupby("u").iteration.max().to_dict() == {0: 30, 25: 30}
    assert pd.read_csv(folder / "rspb-2.csv").query("layer == 'contours'").series.nunique() == 9
    assert pd.read_csv(folder / "rspb-4.csv").groupby("bootstrap").size().tolist() == [10] * 7


def test_a_recipe_remakes_its_figure_and_its_numbers(folder, tmp_path, monkeypatch):
    recipe = json.loads((folder / "vbl-4.json").read_text())
    monkeypatch.chdir(tmp_path)
    invoke(recipe["command"])
    assert (tmp_path / "vbl-4.pdf").exists()
    for file in ("vbl-4.csv", "vbl-4.svg"):
        assert (tmp_path / file).read_bytes() == (folder / file).read_bytes()
    swept = pd.read_csv(io.StringIO(invoke(recipe["sweep"]).stdout))
    pd.testing.assert_frame_equal(swept.drop(columns="ms_per_fix"), pd.read_csv("vbl-4.csv"))


@pytest.mark.parametrize(("words", "cause"), [("vbl-9", "vbl-9"), ("--format gif", "gif"), ("--trials 0", "trials")])
def test_bad_input_writes_nothing(tmp_path, words, cause):
    with pytest.raises(InputError, match=cause):
        invoke(f"rangelab reproduce {words} --out '{tmp_path}'")
    assert not list(tmp_path.iterdir())
