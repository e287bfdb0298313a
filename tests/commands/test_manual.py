"""Each command of the README and the manual is run by a test, or is marked as needing a cloud."""

import functools
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from manual import ROOT, Command, examples, examples_in
from manual_shell import (
    Shell,
    is_for_users,
    keeps_running,
    needs_cluster,
    only_names_a_command,
    reaches_a_cloud,
    to_run,
)

CI = (ROOT / ".ci" / "run").read_text()
EXAMPLES = examples()
ON_FILES = [example for example in EXAMPLES if to_run(example) and not needs_cluster(example)]
# For the commands that build, test or measure: what makes each stop before its work.
CHEAP_FORMS = {
    r"make": "--dry-run",
    r"build/bin/\w+_test": "--gtest_list_tests",
    r"\S*python3 -m pytest": "--collect-only -p no:cacheprovider",
    r"(bench|release|scripts)/\w+\.py": "--help",
}
# Neither .ci/run nor `make check-release` runs these targets, and why.
ONLY_DRY_RUN = {
    "bench": "takes hours",
    "check-release": "runs tests/release",
    "docs": "rewrites pages; test_reference.py runs its script",
    "lint": ".ci/run runs its two scripts",
}


def cheap_form(command):
    (call, *others), forms = command.calls, CHEAP_FORMS.items()
    words = " ".join([call.program, *call.arguments])
    return not others and next((flag for name, flag in forms if re.match(rf"{name}\b", words)), "")


@functools.cache
def release_tests():
    return "".join(path.read_text() for path in ROOT.glob("tests/release/*.py"))


@functools.cache
def targets_that_are_run():
    ci = re.findall(r"^[ \w-]*\bmake ([a-z -]+)", CI, re.MULTILINE)
    release = re.findall(r"\$\(MAKE\) ([a-z -]+)", (ROOT / "Makefile").read_text())
    return set(" ".join([*ci, *release, *re.findall(r'"make", "(\S+)"', release_tests())]).split())


def is_accounted_for(example, command):
    call = command.calls[0]
    if command.needs_cloud or only_names_a_command(example) or command in to_run(example):
        return True
    if call.program == "make":
        targets = {word for word in call.operands if "=" not in word}
        return targets <= targets_that_are_run() | ONLY_DRY_RUN.keys()
    if example.needs_release_files:
        return "needs_release_files" in release_tests() and not reaches_a_cloud(command)
    if call.program == "scripts/tidy.sh":  # It has no cheap form, and CI runs it on every unit.
        return f"{call.program} {call.verb} " in CI
    return bool(cheap_form(command))


def unaccounted(found):
    commands = [(example, command) for example in found for command in example.commands]
    return [f"{it.place}: {it.text}" for of, it in commands if not is_accounted_for(of, it)]


def for_developers():
    others = [it for example in EXAMPLES for it in example.commands if not is_for_users(it)]
    return {it.text: it for it in others if cheap_form(it) and not it.needs_cloud}.values()


def test_every_command_is_accounted_for():
    assert ON_FILES and any(map(needs_cluster, EXAMPLES))
    left = unaccounted(EXAMPLES)
    assert not left, "\n".join(["No test runs these. See docs/development.md.", *left])


def test_a_command_that_nothing_runs_is_named_with_its_line():
    page = """Run `ebb explain NODE`, `make clean` or
`gcloud config list`, but `az account show` needs a real cloud.

```sh
ebb run --dry-run \\
  --cloud-provider=aws
ebb run --cloud-provider=gce  # needs a real cloud
ebb version | frobnicate
```
"""
    places = [line.split(": ")[0] for line in unaccounted(examples_in("a.md", page))]
    assert places == ["a.md:5", "a.md:8", "a.md:1", "a.md:2"]


def test_shown_output_is_exact_but_for_the_dots():
    command = Command("a.md:1", "ebb", output="one\n...\nfour\n")
    assert command.shows("one\ntwo\nthree\nfour\n") and command.shows("one\nfour\n")
    assert not command.shows("one more\nfour\n") and not command.shows("one\nfour\nfive\n")


@pytest.mark.parametrize("example", ON_FILES, ids=str)
def test_an_example_on_files_runs_and_prints_what_is_shown(example, sealed, tmp_path):
    shell = Shell(sealed, tmp_path)
    shell.prepare(example)
    for command in to_run(example):
        if keeps_running(command):
            assert shell.start(command).stop() == 0, command.place
        else:
            shell.run(command)


def test_each_command_and_flag_of_ebb_exists_even_where_it_is_not_run(ebb):
    shared = ebb("help", "flags").stdout
    described = functools.cache(lambda name: ebb("help", name))
    for command in (command for example in EXAMPLES for command in example.commands):
        for call in (call for call in command.calls if call.program == "ebb" and call.verb):
            assert described(call.verb).returncode == 0, command.place
            listed = described(call.verb).stdout + shared
            for flag in call.flags:
                assert re.search(rf" {flag}\b(?!-)", listed), f"{command.place}: {flag}"


@pytest.mark.parametrize("command", for_developers(), ids=lambda command: command.place)
def test_a_command_for_developers_works_in_its_cheap_form(command, ebb):
    text = re.sub(r"^build/", lambda _: f"{shlex.quote(str(ebb.path.parent))}/", command.text)
    text = text.replace("/usr/bin/python3", shlex.quote(sys.executable))
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    flag = cheap_form(command)
    done = subprocess.run(
        ["bash", "-c", f"{text} {flag}"],
        cwd=ROOT,
        env={"PATH": path, "HOME": str(ebb.directory)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, f"{command.place}: {done.stdout}{done.stderr}"
    if flag == "--help":
        assert all(each in done.stdout for each in command.calls[0].flags), command.place
    if flag == "--gtest_list_tests":
        assert re.search(r"^  \w", done.stdout, re.MULTILINE), f"{command.place} selects no test"
