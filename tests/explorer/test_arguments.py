import pytest

from engine import InputError
from engine.studies.sweep import sweep
from explorer.arguments import check_outputs, load_scene, parse_vary


def test_set_reads_numbers_words_lists_and_dotted_keys():
    scene = load_scene("vbl-paper", ["u=4", " nlos_per = link", "name=12", "methods=vbl, em", "target.x=-3"])
    assert (scene.u, scene.nlos_per, scene.name, scene.methods, scene.target.x) == (4, "link", "12", ("vbl", "em"), -3)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("0, 25,100,", [0, 25, 100]),
        ("0:3", [0, 1, 2, 3]),
        ("0:0.3:0.1", [0, 0.1, 0.2, 0.3]),
        ("10:1:-4,50", [10, 6, 2, 50]),
        ("range,link", ["range", "link"]),
        ("null,80", [None, 80]),
    ],
)
def test_vary_reads_lists_and_runs(text, values):
    assert parse_vary([f"key={text}"]) == {"key": values}


@pytest.mark.parametrize(
    "setting",
    [
        *["u", "=1", "u=", "u==1", "u=NaN", "u=1e999", "u=[", "k=0.5", "target.=1", "target.x.y=1", "\udcff=1", "u=\0"],
        *["u=:", "u=3:0", "u=0:1:0", "u=0:inf", "u=0:1:inf", "u=sNaN:1", "u=1:2:3:4", "u=0:1e999999999"],
        *["u=1e999999:1e999999", "seed=0:9000,0:9000", "iteration=-1", "iteration=Infinity", "iteration=" + "9" * 30],
        pytest.param("k=" + "9" * 5000, id="long number"),
        pytest.param("u=" + "[" * 5000, id="deep list"),
        "self=1",
    ],
)
def test_nonsense_is_an_input_error(setting):
    with pytest.raises(InputError):
        load_scene("vbl-paper", [setting])
    with pytest.raises(InputError):
        sweep(load_scene("vbl-paper"), parse_vary([setting]), 1, ["prior"])


def test_a_key_is_varied_once():
    with pytest.raises(InputError, match="twice"):
        parse_vary(["u=1", "u=2"])


@pytest.mark.parametrize(
    ("names", "cause"),
    [(["scene.json"], "overwritten"), (["a", "a"], "overwritten"), (["."], "a folder"), (["no/a"], "is missing")],
)
def test_outputs_are_checked_before_the_work(tmp_path, names, cause):
    with pytest.raises(InputError, match=cause):
        check_outputs(*(tmp_path / name for name in names), inputs=[tmp_path / "scene.json"])
