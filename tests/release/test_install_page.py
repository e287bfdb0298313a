"""The manual's commands that need release files work as they are written."""

import os
import subprocess

import pytest

from manual import examples
from release_files import BUILD, VERSION, built
from required import require

EXAMPLES = [example for example in examples() if example.needs_release_files]
# `make check-release` has run the targets, and nothing may be installed on this system.
PREAMBLE = 'make() { :; }; sudo() { "$@" --simulate; }'


@pytest.fixture
def shell(tmp_path):
    """Runs a script in a new user's home, which holds the build folder."""
    (tmp_path / "build").symlink_to(built(BUILD))
    env = {"HOME": str(tmp_path), "PATH": f"{tmp_path}/.local/bin:{os.environ['PATH']}"}

    def run(script):
        argv = ["bash", "-euo", "pipefail", "-c", f"{PREAMBLE}\n{script}"]
        return subprocess.check_output(argv, cwd=tmp_path, env=env, text=True)

    return run


def containing(text):
    (found,) = (example.text for example in EXAMPLES if text in example.text)
    return found


@pytest.mark.parametrize("example", EXAMPLES, ids=str)
def test_a_block_succeeds(shell, example):
    shell("\n".join(command.text for command in example.commands if not command.needs_cloud))


def test_the_unpacked_file_is_a_plugin_that_completes(shell, tmp_path):
    require("kubectl")
    shell(containing("tar -x"))
    assert shell("command -v kubectl-ebb") == f"{tmp_path}/.local/bin/kubectl-ebb\n"
    assert shell("kubectl ebb version") == f"ebb {VERSION}\n"
    assert "explain" in shell("kubectl __complete ebb ex")


def test_apt_would_install_the_package(shell):
    assert f"Inst ebb ({VERSION} " in shell(containing("apt-get install"))
