"""The package works away from the checkout."""

import subprocess
import sys
import zipfile
from pathlib import Path
from shutil import copytree, ignore_patterns

import pytest

ROOT = Path(__file__).parents[1]


def test_the_wheel_holds_every_module_and_asset(tmp_path):
    source = copytree(ROOT, tmp_path / "source", ignore=ignore_patterns(".*", "__pycache__", "*.egg-info", "build"))
    build = "from setuptools.build_meta import build_wheel; build_wheel('..')"
    subprocess.run([sys.executable, "-c", build], cwd=source, check=True, capture_output=True)
    [wheel] = tmp_path.glob("*.whl")
    needed = [*source.glob("engine/**/*.py"), *source.glob("explorer/**/*.py"), *source.glob("assets/*/*")]
    names = {path.relative_to(source).as_posix() for path in needed if path.parent.name != "pictures"}
    assert {name.replace("assets/", "rangelab_assets/") for name in names} <= set(zipfile.ZipFile(wheel).namelist())


@pytest.mark.parametrize(
    ("command", "unwanted"),
    [
        ("--help", {"numpy", "numba", "pydantic", "panel"}),
        ("run vbl-paper", {"panel", "bokeh", "holoviews", "pandas"}),
        ("sweep vbl-paper --trials 2", {"panel", "bokeh", "holoviews"}),
        ("coverage --trials 1 --contamination 0", {"panel", "bokeh", "holoviews"}),
        ("plan uwb-hall", {"panel", "bokeh", "holoviews"}),
    ],
)
def test_a_command_imports_only_what_it_needs(command, unwanted, tmp_path):
    arguments = [sys.executable, "-X", "importtime", "-m", "explorer", *command.split()]
    result = subprocess.run(arguments, cwd=tmp_path, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & unwanted
