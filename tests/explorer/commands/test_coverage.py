import pandas as pd
from pandas.testing import assert_frame_equal

from engine.studies.coverage import coverage_study


def test_the_command_writes_the_studys_table(rangelab, tmp_path):
    out = tmp_path / "coverage.csv"
    result = rangelab(
        "coverage", "--contamination", "0:0.2:0.2", "--trials", 8, "--bootstraps", "rspb,frb", "--out", out
    )
    assert (result.returncode, result.stdout) == (0, "")
    assert out.read_text().startswith("contamination,bootstrap,coverage,median_length,max_length,max_bias\n")
    assert_frame_equal(pd.read_csv(out), coverage_study([0, 0.2], 8, ["rspb", "frb"], jobs=1))


def test_bad_input_exits_with_its_cause(rangelab):
    result = rangelab("coverage", "--bootstraps", "jackknife")
    assert result.returncode == 2
    assert "jackknife" in result.stderr and "Traceback" not in result.stderr
