"""The manual's examples run, its links lead somewhere, and it names all that there is."""

import os
import re
import shlex
from pathlib import Path

import pytest
from support import shared

import overtone
from overtone.cli import app
from overtone.methods import NAMED_CHAINS, STEPS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page, language):
    return re.findall(
        rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.DOTALL
    )


@pytest.mark.parametrize(
    ("page", "files"),
    [
        ("first-calibration.md", []),
        ("upkeep.md", ["corn.csv", "corn_mp5.csv", "oregano.csv"]),
        ("methods.md", []),
        ("papers/cocoa.md", ["gasoline.csv", "grapes.csv"]),
        ("papers/bayberry.md", ["cassava.csv"]),
        ("papers/olive-oil.md", ["sugarcane.csv"]),
    ],
)
def test_the_examples_run(page, files, command):
    for name in files:
        Path(name).symlink_to(shared(f"data/{name}"))
    lines = "".join(blocks(page, "sh")).splitlines()
    for program, *arguments in map(shlex.split, lines):
        if program == "cd":
            os.chdir(*arguments)
        else:
            result = command(*arguments)
            assert (program, result.status) == ("overtone", 0), result.err
            assert "not written" not in result.err
    for code in blocks(page, "python"):
        exec(code, {})
    assert lines or blocks(page, "python")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if heading:
            titles = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.MULTILINE)
            assert heading in [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]


def test_every_command_function_and_step_is_in_the_manual():
    reference, methods = (
        (ROOT / "docs" / p).read_text("utf-8") for p in ("reference.md", "methods.md")
    )
    commands = [one.name or one.callback.__name__ for one in app.registered_commands]
    assert [name for name in commands if f"| `{name}" not in reference] == []
    assert [name for name in overtone.__all__ if name not in reference] == []
    assert [name for name in [*STEPS, *NAMED_CHAINS] if f"`{name}`" not in methods] == []
