"""macOS has no static programs, so there the plugin takes its libraries with it."""

from __future__ import annotations

import re
import shutil
from pathlib import Path

from common import ReleaseError, output

SYSTEM = ("/usr/lib/", "/System/")


def _loads(path: Path) -> list[str]:
    """The names of the libraries that a file loads, and that macOS does not have."""
    names = re.findall(r"^\t(.*) \(compatibility", output("otool", "-L", path), re.MULTILINE)
    own = [name for name in names if not name.startswith(SYSTEM)]
    if fixed := [name for name in own if not name.startswith("@rpath/")]:
        raise ReleaseError(f"{path} loads {fixed[0]}, which another Mac would not have")
    return [name.removeprefix("@rpath/") for name in own]


def bundle_libraries(program: Path, prefix: Path) -> set[Path]:
    """Copies what `program` loads from a conda environment to lib/ beside it, and points it there.

    Returns the originals. conda-forge's libraries already look for each other in their own folder.
    """
    names: set[str] = set()
    waiting = [program]
    while waiting:
        new = set(_loads(waiting.pop())) - names
        names |= new
        waiting += [prefix / "lib" / name for name in new]
    (program.parent / "lib").mkdir()
    for name in names:
        shutil.copy(prefix / "lib" / name, program.parent / "lib" / name)

    commands = output("otool", "-l", program)
    for path in dict.fromkeys(re.findall(r"cmd LC_RPATH\n.*\n *path (.*) \(offset", commands)):
        output("install_name_tool", "-delete_rpath", path, program)
    output("install_name_tool", "-add_rpath", "@executable_path/lib", program)
    # Apple's processors run nothing whose signature is stale.
    output("codesign", "--force", "--sign", "-", program)
    return {prefix / "lib" / name for name in names}
