#!/usr/bin/env python3
"""Writes a static program's licences and its software bill of materials.

What the program holds is taken from the linker's map and from the headers that the compiler read.
"""

from __future__ import annotations

import argparse
import os
import re
import shutil
import textwrap
from pathlib import Path

import sbom
from cmake_build import CMakeBuild
from common import ROOT, ReleaseError, run_script
from packages import Package, owners, read_index

PRICES = ROOT / "src/catalog/data"
COMMON_TEXT = re.compile(r"usr/share/common-licenses/([\w.-]*\w)")
INTRODUCTION = """\
{program} {version} is under the Apache License 2.0, which is in LICENSE.

Its price lists are changed from other projects' data: see licenses/prices/SOURCES.md.

It comes with parts of the packages below, whose copyright notices and licences are in
licenses/NAME/. A notice describes its whole source package, also tools and tests that are not
here. The texts that Debian's notices refer to are in licenses/common-licenses/.
"""
LGPL = """\
{names} are used unchanged under the GNU Lesser General Public License. Each one's source is that
of the package named above. You may change them, link the program with your versions, and reverse
engineer it to debug such changes. ebb's source has all that this needs: see docs/releasing.md.
"""


def _linked(build: CMakeBuild, program: str) -> set[Path]:
    """The archives and objects of which the linker kept something."""
    text = (build.folder / f"{program}.map").read_text(errors="replace")
    inputs = re.findall(r"^[ 0-9a-f]+ {9}(\S.*?\.[ao])(?:\([^()]*\))?:\(", text, re.MULTILINE)
    return {build.folder / path for path in set(inputs)}


def held_packages(build: CMakeBuild, program: str) -> list[Package]:
    used = {Path(os.path.normpath(path)) for path in _linked(build, program) | build.read(program)}
    # The compiler's own headers ask for no notice. Anything else from this machine is refused.
    foreign = {
        path for path in used
        if path.is_relative_to(build.sysroot) or not (
            path.is_relative_to(ROOT) or path.is_relative_to(build.folder) or "clang" in path.parts
        )
    }
    return owners(build.sysroot, read_index(build.sysroot), foreign)


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)


def _copy_texts(root: Path, package: Package, licenses: Path) -> None:
    if not package.texts or not package.licence:
        raise ReleaseError(f"the licence of {package.name} is not known")
    shared = os.path.commonpath([Path(text).parent for text in package.texts])
    for text in package.texts:
        _copy(root / text, licenses / package.name / Path(text).relative_to(shared))
        names = set(COMMON_TEXT.findall((root / text).read_text(errors="replace")))
        # Not every notice names each text: libpsl's leaves out that of its built-in list.
        names |= set(package.licence.split())
        # Version 3 of the LGPL is a list of additions to the GPL.
        names |= {"LGPL-3", "GPL-3"} if "LGPL-3" in package.licence else set()
        for name in names:
            if (common := root / "usr/share/common-licenses" / name).is_file():
                _copy(common, licenses / "common-licenses" / name)


def _notice(program: str, version: str, packages: list[Package]) -> str:
    parts = [INTRODUCTION.format(program=program, version=version)]
    for package in packages:
        parts.append(f"{package.name} {package.version}\n  {package.licence}\n  {package.source}\n")
    if lesser := [package.name for package in packages if "LGPL" in package.licence]:
        parts.append(textwrap.fill(LGPL.format(names=", ".join(lesser)), 100) + "\n")
    return "\n".join(parts)


def write(build: CMakeBuild, program: Path, root: Path, packages: list[Package], out: Path) -> None:
    """For `program`, which comes with these packages, unpacked in `root`."""
    licenses = out / "licenses"
    _copy(ROOT / "LICENSE", out / "LICENSE")
    for path in (PRICES / "SOURCES.md", *PRICES.glob("licenses/*")):
        _copy(path, licenses / "prices" / path.relative_to(PRICES))
    for package in packages:
        _copy_texts(root, package, licenses)
    (out / "NOTICE").write_text(_notice(program.name, build.version, packages))
    (out / sbom.NAME).write_text(sbom.document(build, program, packages))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a folder that release/build.sh made")
    parser.add_argument("program", choices=("ebb", "kubectl-ebb"))
    parser.add_argument("out", type=Path)
    parser.add_argument("--also", nargs="+", default=[], metavar="PACKAGE",
                        help="packages of the sysroot that are shipped beside the program")
    arguments = parser.parse_args()
    build = CMakeBuild(arguments.build)
    known = {package.name: package for package in read_index(build.sysroot)}
    names = {package.name for package in held_packages(build, arguments.program)}
    if unknown := set(arguments.also) - known.keys():
        raise ReleaseError(f"the sysroot has no {', '.join(sorted(unknown))}")
    packages = [known[name] for name in sorted(names.union(arguments.also))]
    write(build, build.folder / arguments.program, build.sysroot, packages, arguments.out)


if __name__ == "__main__":
    run_script(main)
