"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest
from typer.main import get_command

from engine import Scenario
from explorer.cli import app

ROOT = Path(__file__).parents[1]
PAGES = {
    str(page.relative_to(ROOT)): page.read_text(encoding="utf-8")
    for page in sorted([ROOT / "README.md", *ROOT.glob("docs/**/*.md")])
}


def blocks(language):
    pattern = re.compile(rf"```{language}\n(.*?)```", re.S)
    return [pytest.param(block, id=page) for page, text in PAGES.items() for block in pattern.findall(text)]


@pytest.mark.parametrize("code", blocks("python"))
def test_a_python_example_runs(code, capsys):
    exec(code, {"__name__": "example"})
    assert capsys.readouterr().out or "def " in code


@pytest.mark.parametrize("content", blocks("json"))
def test_a_scenario_example_opens(content):
    assert Scenario.parse(content.encode()).anchors


def test_every_command_shown_is_one_that_the_program_takes():
    lines = re.findall(r"^rangelab (\w+)(.*)$", "\n".join(PAGES.values()).replace("\\\n", ""), re.M)
    assert len(lines) > 10
    for name, arguments in lines:
        get_command(app).commands[name].make_context(name, shlex.split(arguments, comments=True))


def test_every_scenario_key_is_documented():
    assert [key for key in Scenario.model_fields if f"`{key}`" not in PAGES["docs/reference.md"]] == []


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for file, _, section in (link.partition("#") for link in re.findall(r"\]\((?!http)([^)\s]+)\)", PAGES[page])):
        target = (ROOT / page).parent / (file or Path(page).name)
        assert target.exists(), file
        if section:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            assert section in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
