"""The build from conda-forge, with Debian's development packages out of sight.

Tests have no network, so first: EBB_PACKAGES=conda scripts/install-packages.sh build test libcxx
"""

import re
import shlex
import subprocess
from pathlib import Path

import pytest

import release_files
from release_files import ROOT
from without_debian import WithoutDebian

BUILD = Path(f"{release_files.BUILD}-conda")
CONDA = ROOT / ".tools" / "conda"
BRIDGE = Path(__file__).parent / "libcxx" / "bridge.cmake"
SHARED = ROOT.parent / "shared"
MAKE = ("make", f"BUILD={BUILD}")
NINJA = (CONDA / "bin" / "ninja", "-k0", "-C")
C_LIBRARY = re.compile(r"lib(c|m|dl|rt|pthread|resolv|util)\.so.*")


@pytest.fixture(scope="module")
def elsewhere(tmp_path_factory):
    return WithoutDebian(tmp_path_factory.mktemp("bin"))


def libraries_of(elsewhere, program):
    return [Path(it).resolve() for it in re.findall(r"=> (\S+)", elsewhere("ldd", program))]


@pytest.fixture(scope="module")
def installed(elsewhere, tmp_path_factory):
    prefix = tmp_path_factory.mktemp("prefix")
    elsewhere(*MAKE, "install", f"PREFIX={prefix}")
    return prefix


@pytest.fixture(scope="module")
def with_libcxx(elsewhere):
    """An unoptimised build folder, with the plugin in it."""
    folder = BUILD / "libcxx"
    flags = f"-DCMAKE_PROJECT_INCLUDE={BRIDGE} -DCMAKE_BUILD_TYPE=Debug -DCMAKE_CXX_FLAGS_DEBUG=-O0"
    elsewhere("make", "configured", f"BUILD={folder}", f"CMAKE_FLAGS={flags}")
    elsewhere(CONDA / "bin" / "cmake", "-DEBB_TESTS=ON", folder)
    elsewhere(*NINJA, folder, "kubectl-ebb")
    assert "libc++.so" in elsewhere("ldd", folder / "kubectl-ebb")
    return folder


def test_make_demo_plays_the_demo(elsewhere, installed):
    assert elsewhere(installed / "bin" / "ebb", "simulate") in elsewhere(*MAKE, "demo")


def test_the_unit_and_command_tests_pass(elsewhere):
    print(elsewhere(*MAKE, "test", "PYTEST_FLAGS=-n 2 tests/commands"))
    loaded = libraries_of(elsewhere, BUILD / "ebb")
    foreign = [it for it in loaded if not it.is_relative_to(CONDA.resolve())]
    assert [it for it in foreign if not C_LIBRARY.fullmatch(it.name)] == []


@pytest.mark.parametrize("name", ["ebb", "kubectl-ebb"])
def test_an_installed_program_outlives_the_environment(elsewhere, installed, name):
    program = installed / "bin" / name
    loaded = libraries_of(elsewhere, program)
    foreign = [it for it in loaded if not it.is_relative_to(installed)]
    assert [it for it in foreign if not C_LIBRARY.fullmatch(it.name)] == []
    said = elsewhere(program, "explain", "-f", "examples/cluster.json", hide=CONDA)
    assert "metrics-server" in said


def test_every_unit_compiles_with_libcxx(elsewhere, with_libcxx):
    targets = elsewhere(*NINJA, with_libcxx, "-t", "targets", "all")
    objects = re.findall(r"^(\S+\.cc\.o):", targets, re.MULTILINE)
    assert {Path(it).parts[0] for it in objects} >= {"src", "tests"}
    elsewhere(*NINJA, with_libcxx, *objects)


def commands():
    """They sort and walk hash tables at every step, which the two libraries do differently."""
    for name in ("demo", "notebooks", "gpu-bursts", "batch", "web"):
        yield f"simulate {name} --for=2h --consolidation=cost --trace"
    for seed in range(1, 21):
        yield f"simulate random --seed={seed} --trace"
    yield "explain -f examples/cluster.json -o html"
    yield "snapshot -f examples/cluster.json --out -"
    dumps = ["examples/cluster.json"]
    for folder in ("cases", "scale-up", "karpenter/cases"):
        dumps += sorted(map(str, (SHARED / folder).rglob("cluster.json*")))[::5]
    for dump in map(shlex.quote, dumps):
        for command in ("explain", "explain --consolidation=cost -o json", "fix", "lint"):
            yield f"{command} -f {dump}"
    for log in sorted((SHARED / "cases").rglob("autoscaler.log"))[::5]:
        yield f"logs {shlex.quote(str(log))}"


def test_with_libcxx_the_plugin_prints_the_same_bytes(installed, with_libcxx):
    def run(program, command):
        done = subprocess.run([program, *shlex.split(command)], cwd=ROOT, capture_output=True)
        assert done.returncode in (0, 1), (command, done.stderr)
        return done.returncode, done.stdout, done.stderr

    usual, other = installed / "bin" / "kubectl-ebb", with_libcxx / "kubectl-ebb"
    assert [it for it in commands() if run(usual, it) != run(other, it)] == []
