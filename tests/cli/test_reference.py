import re
from pathlib import Path

import pytest
import typer

from plainfit.cli.main import app

DOCS = Path(__file__).parents[2] / "docs"
COMMANDS = typer.main.get_command(app).commands


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_and_flag_is_in_the_reference(name):
    pages = ["command-line.md", *(["explanations.md"] if name == "explain" else [])]
    text = "".join((DOCS / page).read_text(encoding="utf-8") for page in pages)
    flags = {flag for param in COMMANDS[name].params for flag in param.opts if flag[:2] == "--"}
    assert f"plainfit {name}" in text
    assert flags - set(re.findall(r"--[a-z-]+", text)) == set()
