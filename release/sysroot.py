#!/usr/bin/env python3
"""Unpacks the headers and archives that the release files are built from."""

from __future__ import annotations

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

from common import ROOT, ReleaseError, run_script, sha256
from debian import Apt
from packages import Package, from_conda, from_deb, write_index

ARCHES = ("amd64", "arm64")
LOCK = ROOT / "release/sysroot.lock"
RECIPE = ROOT / "release/sysroot.toml"
WANTED = tomllib.loads(RECIPE.read_text())
NAMES = sorted([*WANTED["packages"], *WANTED["texts"]])
# No shared library is among these, so none can be linked by mistake.
KEPT = re.compile(r"""usr/(
    include/.* | lib/gcc/.*/include/.* | lib/linux/.* | lib/.*\.[ao] | .*/pkgconfig/.* |
    share/(ca-certificates|cmake|common-licenses)/.* | share/zoneinfo/(?!localtime).* |
    share/doc/[^/]+(/copyright)? )""", re.VERBOSE)


def update_lock() -> None:
    lines = ["# Written by `release/sysroot.py --update`."]
    for arch in ARCHES:
        with tempfile.TemporaryDirectory() as scratch:
            offered = Apt(Path(scratch), WANTED["debian"], arch).versions(NAMES)
        lines += [f"{arch} {name} {offered[name][0]}" for name in NAMES]
    LOCK.write_text("\n".join(lines) + "\n")


def choose(offered: dict[str, list[str]], arch: str) -> dict[str, str]:
    """The locked versions. Debian's mirrors drop a version once it is replaced."""
    rows = (line.split() for line in LOCK.read_text().splitlines())
    locked = {row[1]: row[2] for row in rows if row[0] == arch}
    chosen = {}
    for name, versions in offered.items():
        chosen[name] = locked[name] if locked.get(name) in versions else versions[0]
        if chosen[name] != locked.get(name):
            print(f"warning: taking {name} {versions[0]}, which is not the version in {LOCK.name}:"
                  " the files will differ from this commit's earlier builds", file=sys.stderr)
        elif chosen[name] != versions[0]:
            print(f"warning: {name} {versions[0]} is newer than the version in {LOCK.name}:"
                  " run `release/sysroot.py --update` before a release", file=sys.stderr)
    return chosen


def take(unpacked: Path, files: list[str], sysroot: Path, under: str = "") -> None:
    for name in files:
        target = sysroot / under / name
        target.parent.mkdir(parents=True, exist_ok=True)
        # A copy has today's date, so whatever was built from an older sysroot is built again.
        shutil.copyfile(unpacked / name, target, follow_symlinks=False)


def unpack_deb(deb: Path, sysroot: Path) -> Package:
    unpacked = deb.with_suffix(".unpacked")
    subprocess.run(["dpkg-deb", "--extract", deb, unpacked], check=True)
    paths = (path for path in unpacked.rglob("*") if path.is_symlink() or path.is_file())
    files = sorted(filter(KEPT.fullmatch, (str(path.relative_to(unpacked)) for path in paths)))
    take(unpacked, files, sysroot)
    return from_deb(deb, WANTED["packages"], files)


def unpack_conda(prefix: Path, sysroot: Path) -> list[Package]:
    installer = shutil.which("micromamba") or shutil.which("conda")
    if not installer:
        raise ReleaseError("install micromamba or conda: one header comes from conda-forge")
    subprocess.run(
        [installer, "create", "--yes", "--quiet", "--no-deps", "--prefix", prefix,
         "--override-channels", "--channel", "conda-forge", *WANTED["conda-forge"]],
        env={**os.environ, "CONDA_SUBDIR": "linux-64"}, stdout=subprocess.DEVNULL, check=True,
    )
    packages = from_conda(prefix)
    for package in packages:
        take(prefix, package.files, sysroot, "usr")
        package.files = [f"usr/{path}" for path in package.files]
        package.texts = [f"usr/{path}" for path in package.texts]
    return packages


def finish(sysroot: Path) -> None:
    """Does what an install script would, and mends what fits only shared libraries."""
    bundle = sysroot / "etc/ssl/certs/ca-certificates.crt"
    bundle.parent.mkdir(parents=True)
    authorities = sorted(sysroot.glob("usr/share/ca-certificates/mozilla/*.crt"))
    bundle.write_bytes(b"".join(path.read_bytes().rstrip() + b"\n" for path in authorities))

    # It names libraries that are left out. release/CMakeLists.txt has the rest.
    [curl] = sysroot.glob("usr/lib/*/pkgconfig/libcurl.pc")
    curl.write_text(re.sub(r"(?m)^Requires\.private:.*\n", "", curl.read_text()))


def make(arch: str, sysroot: Path) -> None:
    stamp = sysroot / "made-from"
    recipe = "\n".join([arch, *map(sha256, (RECIPE, LOCK, Path(__file__)))])
    if stamp.is_file() and stamp.read_text() == recipe:
        return
    if sysroot.exists() and not stamp.is_file():
        raise ReleaseError(f"{sysroot} exists, and is not a sysroot")
    print(f"Unpacking Debian's {arch} libraries into {sysroot}", flush=True)
    sysroot.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=sysroot.parent) as folder:
        scratch = Path(folder)
        new = scratch / "sysroot"
        packages = unpack_conda(scratch / "conda", new)
        apt = Apt(scratch / "apt", WANTED["debian"], arch)
        debs = apt.download(choose(apt.versions(NAMES), arch), scratch / "debs")
        packages += [unpack_deb(deb, new) for deb in debs]
        finish(new)
        write_index(new, sorted(packages, key=lambda package: package.name))
        (new / stamp.name).write_text(recipe)
        if sysroot.exists():
            sysroot.rename(scratch / "old")
        new.rename(sysroot)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--update", action="store_true", help="lock the newest versions")
    parser.add_argument("arch", nargs="?", choices=ARCHES)
    parser.add_argument("folder", nargs="?", type=Path)
    arguments = parser.parse_args()
    if arguments.update:
        update_lock()
    elif arguments.folder:
        make(arguments.arch, arguments.folder.resolve())
    else:
        parser.error("name a processor and a folder, or --update")


if __name__ == "__main__":
    run_script(main)
