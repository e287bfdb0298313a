"""The manual says what the program does."""

import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGES = sorted([*ROOT.glob("README.md"), *ROOT.glob("docs/*.md")])


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def test_commands_on_the_example_run_and_print_what_is_shown(ebb, tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    environment = {"PATH": f"{ebb.path.parent}:{os.environ['PATH']}", "HOME": str(tmp_path)}
    page = ROOT / "docs" / "explain.md"
    shown = [block.removeprefix("$ ").split("\n", 1) for block in blocks(page, "console")]
    lines = [(line, None) for block in blocks(page, "sh") for line in block.splitlines()]
    assert shown and lines
    for command, output in [*shown, *lines]:
        assert "-f examples/cluster.json" in command
        done = subprocess.run(
            ["sh", "-c", command], cwd=tmp_path, env=environment, capture_output=True, timeout=120
        )
        assert (done.returncode, done.stderr) == (0, b""), command
        assert output in (None, done.stdout.decode()), command


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_flag_in_a_command_exists(ebb, page):
    shared = ebb("help", "flags").stdout
    text = "".join(blocks(page, "(?:sh|console)")).replace("\\\n", " ")
    command = r"(?:^|\$ |\| |kubectl |build/)ebb ([a-z]+)([^|#\n]*)"
    for name, rest in re.findall(command, text, re.MULTILINE):
        described = ebb("help", name)
        assert described.returncode == 0, name
        for flag in (word.split("=")[0] for word in shlex.split(rest) if word.startswith("--")):
            assert re.search(rf"{flag}\b(?!-)", described.stdout + shared), f"{name} {flag}"
