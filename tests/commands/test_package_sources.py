"""Where make takes the compiler and libraries from, on systems that are a PATH of stand-ins."""

import shutil
import subprocess
from pathlib import Path

import pytest

from required import skipped_line

ROOT = Path(__file__).resolve().parents[2]
BASICS = "awk bash dirname env getconf grep head id ln make mkdir rm sort".split()
MAKES_AN_ENVIRONMENT = 'while [ "$1" != --prefix ]; do shift; done; mkdir -p "$2/conda-meta"'


class System:
    """A copy of the build's scripts, and a PATH whose stand-ins record their calls."""

    def __init__(self, folder):
        self.clone, self.bin, self.log = folder / "clone", folder / "bin", folder / "calls"
        shutil.copytree(ROOT / "scripts", self.clone / "scripts")
        shutil.copy(ROOT / "Makefile", self.clone)
        self.bin.mkdir()
        self.log.touch()
        for name in BASICS:
            (self.bin / name).symlink_to(shutil.which(name))
        self.has("cmake")

    def has(self, name, body=""):
        (self.bin / name).write_text(f'#!/bin/sh\necho "{name} $*" >>"{self.log}"\n{body}\n')
        (self.bin / name).chmod(0o755)

    def has_apt(self, libc="2.36", installed=False, lists=True, lacks="nothing"):
        status = "echo installed" if installed else "exit 1"
        self.has("dpkg-query", f'if [ "$3" = libc6 ]; then echo {libc}; else {status}; fi')
        self.has("dpkg", 'awk "BEGIN { exit !(${2%%-*} >= $4) }"')
        offer = f'shift; for p; do case $p in {lacks}) ;; *) echo "$p | 1 | Packages";; esac; done'
        self.has("apt-cache", offer if lists else "")
        self.has("apt-get")
        self.has("sudo", 'exec "$@"')

    def run(self, *argv, **env):
        env = {"PATH": str(self.bin), **env}
        return subprocess.run(argv, cwd=self.clone, env=env, capture_output=True, text=True)

    def calls(self, name):
        return [x for x in self.log.read_text().splitlines() if x.startswith(f"{name} ")]


@pytest.fixture
def system(tmp_path):
    return System(tmp_path)


@pytest.mark.parametrize("target", ["all", "demo", "test", "install"])
def test_with_no_package_manager_make_says_what_to_install_and_stops(system, target):
    done = system.run("make", target)
    assert done.returncode != 0 and "Install micromamba, conda or pixi" in done.stderr
    assert system.calls("cmake") == []


@pytest.mark.parametrize("installer", ["micromamba", "mamba", "conda", "pixi"])
def test_without_apt_make_takes_conda_forge_and_no_other_channel(system, installer):
    system.has(installer, MAKES_AN_ENVIRONMENT)
    assert system.run("make").returncode == 0
    (call,) = system.calls(installer)
    assert f"--prefix {system.clone}/.tools/conda --override-channels --channel conda-forge" in call
    assert " create " in call and "clangxx" in call and "xdist" not in call
    assert "cmake/Conda.cmake" in system.calls("cmake")[0]


def test_the_environment_is_made_once_and_then_added_to(system):
    system.has("micromamba", MAKES_AN_ENVIRONMENT)
    for target in ("all", "all", "test-programs", "test-programs"):
        assert system.run("make", target).returncode == 0
    _, added = system.calls("micromamba")
    assert " install " in added and "xdist" in added and "clangxx" not in added


def test_a_failed_installation_is_tried_again(system):
    system.has("micromamba", MAKES_AN_ENVIRONMENT + "; exit 1")
    assert system.run("make").returncode != 0 and system.calls("cmake") == []
    system.has("micromamba", MAKES_AN_ENVIRONMENT)
    assert system.run("make").returncode == 0
    assert "clangxx" in system.calls("micromamba")[1]


@pytest.mark.parametrize(
    "apt, source",
    [
        ({}, "system"),
        ({"lists": False}, "system"),
        ({"installed": True, "lacks": "libre2-dev"}, "system"),
        ({"lacks": "libre2-dev"}, "conda"),
        ({"libc": "2.36-9+deb12u1", "lacks": "clang-19"}, "system"),
        ({"libc": "2.35"}, "conda"),
        ({"libc": "2.35", "lists": False}, "conda"),
    ],
)
def test_apt_is_used_where_it_has_the_packages(system, apt, source):
    system.has_apt(**apt)
    system.has("micromamba", MAKES_AN_ENVIRONMENT)
    assert system.run("make").returncode == 0
    assert bool(system.calls("micromamba")) == (source == "conda")
    assert bool(system.calls("apt-get")) == (source == "system" and "installed" not in apt)


def test_a_browser_that_apt_lacks_is_left_out(system):
    system.has_apt(lacks="chromium*")
    assert system.run("make", "test-programs").returncode == 0
    call = system.calls("apt-get")[-1]
    assert "python3-pytest" in call and "chromium" not in call


def test_a_build_folder_stays_with_its_packages(system):
    system.has_apt()
    system.has("micromamba", MAKES_AN_ENVIRONMENT)
    assert system.run("make", "PACKAGES=conda").returncode == 0
    (system.clone / "build").mkdir()
    cache = "CMAKE_TOOLCHAIN_FILE:FILEPATH=/clone/cmake/Conda.cmake\n"
    (system.clone / "build" / "CMakeCache.txt").write_text(cache)
    assert system.run("make", "install").returncode == 0
    refused = system.run("make", "PACKAGES=system")
    assert refused.returncode != 0 and "Run make clean" in refused.stderr
    assert system.calls("apt-get") == []


@pytest.mark.parametrize(
    "argument, message", [("PACKAGES=brew", "system or conda"), ("deb", "needs Debian 12")]
)
def test_what_cannot_be_done_is_refused(system, argument, message):
    system.has("micromamba", MAKES_AN_ENVIRONMENT)
    done = system.run("make", argument)
    assert done.returncode != 0 and message in done.stderr


def test_missing_test_programs_stop_only_ci(system):
    assert system.run("scripts/install-tools.sh").returncode == 0
    done = system.run("scripts/install-tools.sh", CI="true")
    assert done.returncode == 1 and "kube-apiserver" in done.stderr


def test_one_line_says_what_was_skipped_and_how_to_get_it():
    needs = ["etcd", "etcd", "kube-apiserver", "helm", "chromium", "Linux"]
    assert skipped_line([f"needs {it}" for it in needs]) == (
        "Skipped 6 of the tests, for want of: a control plane, helm (install micromamba, conda or "
        "pixi, then run make test again); chromium (put on PATH); Linux."
    )
