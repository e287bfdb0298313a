"""The man pages, and the parts of the manual that come from the program's tables."""

import gzip
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from required import require

ROOT = Path(__file__).resolve().parents[2]
FLAG = r"--[a-z][a-z0-9-]*"


def write_docs(ebb, *arguments):
    argv = [sys.executable, ROOT / "scripts" / "write_docs.py", ebb.path, *arguments]
    return subprocess.run(argv, capture_output=True, text=True)


def test_the_generated_parts_of_the_manual_are_current(ebb):
    done = write_docs(ebb, "--check")
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_stale_part_is_named_and_rewritten_and_the_prose_stays(ebb, tmp_path):
    docs = shutil.copytree(ROOT / "docs", tmp_path / "docs")
    page = docs / "flags.md"
    current = page.read_text() + "\nA last word.\n"
    stale = current.replace("`least-waste`", "`random`")
    page.write_text(stale)
    checked = write_docs(ebb, "--docs", docs, "--check")
    assert checked.returncode == 1 and "flags.md is stale: run `make docs`" in checked.stdout
    assert page.read_text() == stale
    assert write_docs(ebb, "--docs", docs).returncode == 0
    assert page.read_text() == current

    page.write_text(stale.replace("<!-- end -->", ""))
    refused = write_docs(ebb, "--docs", docs)
    assert refused.returncode == 1 and "must mark each" in refused.stderr


def test_the_manual_has_every_flag_that_a_command_completes(ebb):
    manual = "".join((ROOT / "docs" / page).read_text() for page in ("commands.md", "flags.md"))
    rows = set(re.findall(rf"^\| `(?:-\w, )?({FLAG})", manual, re.MULTILINE))
    for command in ebb("__complete", "").stdout.split()[:-1]:
        assert f"\n## {command}\n" in manual
        assert set(ebb("__complete", command, "--").stdout.split()[:-1]) <= rows, command


def test_each_man_page_is_clean_and_has_the_flags_of_the_help(ebb, tmp_path):
    require("groff")
    script = ROOT / "scripts" / "write-man-pages.sh"
    subprocess.run([script, ebb.path, ebb.path.with_name("kubectl-ebb"), tmp_path], check=True)
    pages = {page.name.split(".")[0]: page.read_bytes() for page in tmp_path.glob("man?/*.gz")}
    assert {"ebb", "kubectl-ebb", "ebb-flags", "ebb-explain", "ebb-run"} <= pages.keys()
    for name, packed in pages.items():
        assert packed[4:8] == bytes(4), "gzip recorded a time"
        argv = ["groff", "-man", "-ww", "-Tascii", "-P-cbou"]
        done = subprocess.run(argv, input=gzip.decompress(packed), capture_output=True)
        assert (done.returncode, done.stderr) == (0, b""), name
        text = done.stdout.decode()
        assert f"NAME\n       {name} - " in text and "`" not in text
        assert set(re.findall(r"(ebb[a-z-]*)\(\d\)", text)) <= pages.keys()
        if name.startswith("ebb-"):
            plain = ebb("help", name.removeprefix("ebb-")).stdout
            assert set(re.findall(FLAG, text)) == set(re.findall(FLAG, plain)), name


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["explian"], "did you mean explain?"),
        (["fix", "-o", "pdf"], "text, man or markdown"),
        (["fix", "lint"], "help takes one command"),
    ],
)
def test_help_refuses_what_it_does_not_have(ebb, arguments, message):
    done = ebb("help", *arguments)
    assert (done.returncode, done.stdout) == (2, "") and message in done.stderr


@pytest.mark.parametrize("command", ["help", "version", "completion"])
def test_the_commands_that_read_nothing_have_help_too(ebb, command):
    assert f"Usage: ebb {command}" in ebb(command, "--help").stdout
    assert ebb(command, "--help").stdout == ebb("help", command).stdout
