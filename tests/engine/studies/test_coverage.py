import numpy as np
import pytest
from pandas.testing import assert_frame_equal

from engine import InputError
from engine.studies.chunks import Interrupted
from engine.studies.coverage import coverage_study, run_trials, summarise

# Coverage and median length from a separate implementation.
EXPECTED = {
    0.0: {"classical": (0.87, 0.74), "frb": (0.85, 0.73), "rspb": (0.85, 0.70)},
    0.2: {"classical": (0.85, 0.84), "frb": (0.85, 0.80), "rspb": (0.84, 0.78)},
    0.45: {"classical": (0.95, 22.5), "frb": (0.91, 2.2), "rspb": (0.78, 1.5)},
}


def test_the_study_agrees_with_another_implementation():
    table = coverage_study(EXPECTED, 500, ["classical", "frb", "rspb"], jobs=1)
    assert len(table) == 9
    for row in table.itertuples():
        coverage, length = EXPECTED[row.contamination][row.bootstrap]
        assert row.coverage == pytest.approx(coverage, abs=0.05)
        assert row.median_length == pytest.approx(length, rel=0.2 if row.contamination > 0.4 else 0.1)


def test_numbers_depend_on_neither_chunks_nor_company_nor_workers():
    whole = run_trials(["rspb", "ifb"], 3, 0.3, 0, 6)
    parts = [run_trials(["ifb"], 3, 0.3, first, count) for first, count in [(0, 1), (1, 5)]]
    assert (np.concatenate(parts) == whole[:, 1:]).all()
    assert_frame_equal(coverage_study([0, 0.4], 40, jobs=1), coverage_study([0, 0.4], 40, jobs=2), check_exact=True)


def test_the_summary():
    table = summarise({0.1: np.array([[[-1, 1, 0]], [[2, 6, 3]], [[-1, 0, 0]]], dtype=float)}, ["rspb"])
    assert table.to_numpy().tolist() == [[0.1, "rspb", 2 / 3, 2, 4, 4]]
    assert table.attrs["singular"] == 3


def test_an_interrupt_keeps_the_finished_levels():
    def interrupt(done, total):
        if done > 20:
            raise KeyboardInterrupt

    with pytest.raises(Interrupted) as stop:
        coverage_study([0, 0.2], 20, ["rspb"], jobs=1, progress=interrupt)
    assert_frame_equal(stop.value.table, coverage_study([0], 20, ["rspb"], jobs=1))


@pytest.mark.parametrize(
    "change",
    [{"contamination": each} for each in ([], [20], ["a"], [np.nan])]
    + [{"trials": 0}, {"bootstraps": []}, {"seed": -1}],
)
def test_bad_input_is_named(change):
    with pytest.raises(InputError, match=next(iter(change))):
        coverage_study(**{"contamination": [0], "trials": 1, **change})
