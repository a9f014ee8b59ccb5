import io
import os

import pandas as pd
import pytest

EAST, NORTH = 512_345.678, 5_612_345.678


@pytest.fixture
def folder(tmp_path):
    corners = {"007": (0, 0), "1E10": (6, 0), "NA": (0, 8), "=cmd()": (6, 8)}
    anchors = "".join(f"{name},{EAST + x},{NORTH + y}\n" for name, (x, y) in corners.items())
    (tmp_path / "anchors.csv").write_text("anchor,x,y\n" + anchors)
    for file, fix in [("first.csv", "001"), ("second.csv", "@sum(1)")]:
        (tmp_path / file).write_text("fix,anchor,range\n" + "".join(f"{fix},{name},5000\n" for name in corners))
    (tmp_path / "truth.csv").write_text(f"fix,x,y\n001,{EAST + 3},{NORTH + 4}\n@sum(1),{EAST + 33},{NORTH + 44}\n")
    return tmp_path


def test_several_files_give_one_table_that_the_truth_only_scores(rangelab, folder):
    arguments = ["locate", "first.csv", "second.csv", "--anchors", "anchors.csv", "--unit", "mm"]
    plain = rangelab(*arguments, cwd=folder, env={**os.environ, "PYTHONPROFILEIMPORTTIME": "1"})
    assert plain.stdout.splitlines()[0] == "fix,x,y,sxx,sxy,syy,area,status,x2,y2"
    assert not any(name in plain.stderr for name in ("panel", "bokeh", "holoviews"))
    table = pd.read_csv(io.StringIO(plain.stdout), dtype={"fix": str})
    assert table["fix"].tolist() == ["001", "'@sum(1)"]
    assert table[["x", "y"]].iloc[0].tolist() == pytest.approx([EAST + 3, NORTH + 4], abs=0.02)

    outputs = ["--out", "fixes.csv", "--links-out", "links.csv", "--anchors-out", "verdicts.csv"]
    scored = rangelab(*arguments, "--truth", "truth.csv", *outputs, cwd=folder)
    assert (scored.returncode, scored.stdout) == (0, "")
    saved = pd.read_csv(folder / "fixes.csv", dtype={"fix": str})
    pd.testing.assert_frame_equal(saved.drop(columns=["error", "inside"]), table)
    assert saved["error"].tolist() == pytest.approx([0, 50], abs=0.05)
    assert saved["inside"].tolist() == [1, 0]
    assert "RMSE 35.3" in scored.stderr and "Site:" in scored.stderr
    links = pd.read_csv(folder / "links.csv", dtype=str, keep_default_na=False)
    assert links["anchor"].tolist()[:4] == ["007", "1E10", "NA", "'=cmd()"]
    assert pd.read_csv(folder / "verdicts.csv")["verdict"].tolist() == ["cannot tell"] * 4


@pytest.mark.parametrize(
    ("options", "cause"), [([], "--unit mm"), (["--unit", "mm", "--out", "first.csv"], "would be overwritten")]
)
def test_bad_input_exits_2_and_harms_no_file(rangelab, folder, options, cause):
    before = (folder / "first.csv").read_text()
    result = rangelab("locate", "first.csv", "--anchors", "anchors.csv", *options, cwd=folder)
    assert (result.returncode, result.stdout) == (2, "")
    assert cause in result.stderr and "Traceback" not in result.stderr
    assert (folder / "first.csv").read_text() == before
