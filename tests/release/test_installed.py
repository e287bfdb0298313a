"""ebb does its main job away from the checkout: from a git URL, and from the Debian package."""

import os
import shutil
import subprocess

import pytest

from main_job import check_an_installation
from release_files import BUILD, VERSION, built

# What the make that runs these tests would hand down to a user's.
OF_THE_OUTER_MAKE = ("MAKEFLAGS", "MAKELEVEL", "MFLAGS", "BUILD", "PREFIX", "CMAKE_FLAGS")


def output_of(*argv, **options):
    done = subprocess.run(argv, capture_output=True, text=True, **options)
    assert done.returncode == 0, (done.stdout + done.stderr)[-8000:]
    return done.stdout


@pytest.fixture
def prefix_of_a_deleted_clone(clone, tmp_path):
    env = {name: value for name, value in os.environ.items() if name not in OF_THE_OUTER_MAKE}
    demo = output_of("make", "demo", cwd=clone, env=env)
    prefix = tmp_path / "prefix"
    output_of("make", "install", f"PREFIX={prefix}", cwd=clone, env=env)
    assert output_of("git", "status", "--porcelain", cwd=clone) == ""
    shutil.rmtree(clone)
    assert output_of(prefix / "bin" / "ebb", "simulate", cwd=tmp_path) in demo
    return prefix


@pytest.fixture
def package():
    arch = output_of("dpkg", "--print-architecture").strip()
    return built(BUILD / f"ebb_{VERSION}_{arch}.deb")


# The build comes first, so that no control plane runs during it.
def test_from_a_git_url(prefix_of_a_deleted_clone, lab, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    check_an_installation(prefix_of_a_deleted_clone, tmp_path, lab)


def test_from_the_package(package, lab, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    output_of("dpkg-deb", "--extract", package, "root")
    check_an_installation(tmp_path / "root" / "usr", tmp_path, lab)


def test_the_package_needs_only_shared_libraries(package):
    depends = output_of("dpkg-deb", "--field", package, "Depends")
    names = [each.split()[0] for each in depends.split(",")]
    assert "libc6" in names
    assert not [name for name in names if name.endswith("-dev") or "lib" not in name]
