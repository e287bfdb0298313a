#!/usr/bin/env python3
"""Packs a built kubectl-ebb, with all that goes with it, as kubectl-ebb-PLATFORM.tar.gz."""

from __future__ import annotations

import argparse
import os
import shutil
import tempfile
from pathlib import Path

import notices
from cmake_build import CMakeBuild
from common import ROOT, run_script, write_tar
from mach_o import bundle_libraries
from packages import Package, from_conda, owners

PLUGIN = "kubectl-ebb"
PLATFORMS = [f"{system}-{arch}" for system in ("linux", "darwin") for arch in ("amd64", "arm64")]


def _bundled(build: CMakeBuild, program: Path, prefix: Path) -> list[Package]:
    read = {Path(os.path.normpath(path)) for path in build.read(PLUGIN)}
    used = {path for path in read if path.is_relative_to(prefix)}
    return owners(prefix, from_conda(prefix), used | bundle_libraries(program, prefix))


def pack(build: CMakeBuild, prefix: Path | None, archive: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        program = Path(shutil.copy(build.folder / PLUGIN, folder))
        Path(shutil.copy(build.folder / "completions/kubectl_complete-ebb", folder)).chmod(0o755)
        (folder / "examples").mkdir()
        shutil.copyfile(ROOT / "examples/cluster.json", folder / "examples/cluster.json")
        if prefix:
            notices.write(build, program, prefix, _bundled(build, program, prefix), folder)
        else:
            packages = notices.held_packages(build, PLUGIN)
            notices.write(build, program, build.sysroot, packages, folder)
        archive.parent.mkdir(parents=True, exist_ok=True)
        write_tar(folder, archive)
    print(f"{archive}: {archive.stat().st_size / 1e6:.1f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="CMake's folder")
    parser.add_argument("out", type=Path)
    parser.add_argument("--platform", required=True, choices=PLATFORMS)
    parser.add_argument("--prefix", type=Path, help="for macOS: the conda environment of the build")
    arguments = parser.parse_args()
    if arguments.platform.startswith("darwin") != bool(arguments.prefix):
        parser.error("macOS needs --prefix, and Linux takes none")
    archive = arguments.out / f"{PLUGIN}-{arguments.platform}.tar.gz"
    pack(CMakeBuild(arguments.build), arguments.prefix and arguments.prefix.resolve(), archive)


if __name__ == "__main__":
    run_script(main)
