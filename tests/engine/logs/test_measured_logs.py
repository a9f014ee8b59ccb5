import pytest

from engine.logs import locate_log, read_log, read_truth, score
from engine.logs.diagnosis import diagnose


@pytest.mark.parametrize(
    ("name", "height", "rmse", "median"),
    [
        ("intel-wifi", 1.4, 3.8, 1.0),
        ("feng-wifi", None, 0.95, 0.62),
        ("chemnitz-uwb", None, 0.125, 0.09),
        ("hanyang-uwb", 1.0, 6.7, 0.43),
    ],
)
def test_accuracy_and_coverage(measured, name, height, rmse, median):
    log = read_log(measured / name / "ranges.csv", measured / name / "anchors.csv")
    solution = locate_log(log, height=height)
    result = score(solution, read_truth(measured / name / "truth.csv", log))
    assert result.unsolved == 0
    assert result.rmse <= rmse and result.median <= median
    assert 0.38 <= result.coverage(0.5) <= 0.62
    assert 0.83 <= result.coverage(0.9) <= 0.96
    assert set(diagnose(log, solution).verdict) <= {"fine", "cannot tell"}
