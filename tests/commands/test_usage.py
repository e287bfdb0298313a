"""Help, completion, and what a mistyped command line gets."""

import re
import shlex
import subprocess
import sys

import pytest

from dumps import two_nodes
from lab_api import HOST, free_ports
from program import Program


def commands_of(program):
    listing = program("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    return re.findall(r"^  (\S+)", listing, re.MULTILINE)


@pytest.fixture
def plugin(ebb):
    return Program(ebb.path.with_name("kubectl-ebb"), ebb.directory)


def test_prints_its_version(ebb):
    assert re.fullmatch(r"ebb \d+\.\d+\.\d+\n", ebb("--version").stdout)


def test_every_example_uses_flags_that_its_command_lists(ebb):
    shared = ebb("help", "flags").stdout
    for command in set(commands_of(ebb)) - {"version", "completion"}:
        text = ebb(command, "--help").stdout
        assert text == ebb("help", command).stdout
        examples = re.findall(r"^  ebb (.*)$", text.split("Examples:")[1], re.MULTILINE)
        listed = text.split("\nFlags:")[1] + shared
        assert examples, command
        for word in (word for example in examples for word in shlex.split(example)):
            if word.startswith("--"):
                assert word.split("=")[0] in listed, (command, word)


def test_the_plugin_has_the_same_commands_less_run(ebb, plugin):
    assert "run" in commands_of(ebb)
    assert set(commands_of(ebb)) - set(commands_of(plugin)) == {"run"}
    assert "kubectl ebb explain" in plugin("explain", "-h").stdout
    refused = plugin("run")
    assert refused.returncode == 2 and "ebb run" in refused.stderr
    lister = ["otool", "-L"] if sys.platform == "darwin" else ["ldd"]
    linked = subprocess.run([*lister, plugin.path], capture_output=True, text=True, check=True)
    assert "grpc" not in linked.stdout and "protobuf" not in linked.stdout


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["explian"], "did you mean explain?"),
        (["-f", "dump.json"], "a command is missing"),
        (["explain", "--skip-nodes-with-sytem-pods"], "mean --skip-nodes-with-system-pods?"),
        (["explain", "-o", "yaml"], "--output=yaml: it must be text, json"),
        (["explain", "--now=yesterday"], "RFC 3339"),
        (["explain", "--nodes=3:1:web"], "--nodes=3:1:web: the maximum is below the minimum"),
        (["explain", "--autoscaler-version=1.19"], "1.21 to 1.36"),
        (["explain", "--enable-proactive-scaleup"], "--enable-proactive-scaleup=true: not supp"),
        (["explain", "-l", "a in (b"], "--selector="),
        (["explain", "-f"], "needs a value"),
        (["explain", "-f", "/no/such.json"], "/no/such.json"),
        (["explain", "-f", "-", "--watch"], "standard input"),
        (["completion", "csh"], "bash|zsh|fish"),
    ],
)
def test_bad_usage_gets_one_message_and_status_2(ebb, arguments, message):
    done = ebb(*arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr and done.stderr.count("\n") == 1


def test_a_message_shows_control_characters_as_text(ebb):
    assert "\x1b" not in ebb("explain", "--\x1b[2Jx").stderr


def test_a_server_that_does_not_answer_gives_status_3(ebb):
    (port,) = free_ports(1)
    done = ebb("explain", f"--server=https://{HOST}:{port}", "--token=hunter2")
    assert done.returncode == 3
    assert str(port) in done.stderr and "hunter2" not in done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
def test_a_result_that_cannot_be_written_is_a_failure(ebb, save):
    with open("/dev/full", "w") as full:
        argv = [ebb.path, "explain", "-f", save(two_nodes())]
        done = subprocess.run(argv, stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 2 and "cannot write" in done.stderr


def test_flags_may_stand_before_the_command(ebb, save):
    dump = save(two_nodes())
    assert ebb("-f", dump, "explain").stdout == ebb("explain", "-f", dump).stdout != ""


@pytest.mark.parametrize(
    "line, offers",
    [
        ("ebb expl", ["explain"]),
        ("ebb explain --node-group-l", ["--node-group-label"]),
        ("ebb explain -o j", ["json"]),
        ("ebb explain --consolidation=re", ["repack", "replace"]),
        ("ebb explain --reason NotebookU", ["NotebookUnprotected"]),
        ("ebb lint --disable=HardSpread", ["HardSpreadSticks"]),
        ("ebb completion ", ["bash", "fish", "zsh"]),
    ],
)
def test_bash_completes(ebb, line, offers):
    script = """PATH=$1:$PATH; eval "$(ebb completion bash)"
        COMP_LINE=$2 COMP_POINT=${#2}; _ebb_complete; echo "${COMPREPLY[*]}" """
    argv = ["bash", "-c", script, "bash", ebb.path.parent, line]
    assert subprocess.run(argv, capture_output=True, text=True).stdout.split() == offers
