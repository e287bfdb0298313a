"""What CMake and Ninja recorded about a build."""

from __future__ import annotations

import re
from pathlib import Path

from common import ReleaseError, output


class CMakeBuild:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        text = (self.folder / "CMakeCache.txt").read_text()
        self._cache: dict[str, str] = dict(re.findall(r"^(\w+):\w+=(.*)$", text, re.MULTILINE))
        self.version = self._cache["CMAKE_PROJECT_VERSION"]
        self.description = self._cache["CMAKE_PROJECT_DESCRIPTION"]

    @property
    def sysroot(self) -> Path:
        if "CMAKE_SYSROOT" not in self._cache:
            raise ReleaseError(f"{self.folder} is not a static build: see release/build.sh")
        return Path(self._cache["CMAKE_SYSROOT"])

    def compiler(self) -> str:
        """The first line of what the compiler says about itself."""
        cmake = ".".join(self._cache[f"CMAKE_CACHE_{part}_VERSION"]
                         for part in ("MAJOR", "MINOR", "PATCH"))
        text = (self.folder / "CMakeFiles" / cmake / "CMakeCXXCompiler.cmake").read_text()
        [path] = re.findall(r'^set\(CMAKE_CXX_COMPILER "(.*)"\)$', text, re.MULTILINE)
        return output(path, "--version").splitlines()[0]

    def read(self, program: str) -> set[Path]:
        """Every file that the compiler read for the program's objects."""
        ninja = (self._cache["CMAKE_MAKE_PROGRAM"], "-C", self.folder, "-t")
        inputs = output(*ninja, "inputs", program).splitlines()
        objects = [path for path in inputs if path.endswith((".o", ".pch"))]
        lines = set(output(*ninja, "deps", *objects).splitlines())
        return {self.folder / line.strip() for line in lines if line.startswith(" ")}
