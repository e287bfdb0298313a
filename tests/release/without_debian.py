"""Runs commands as on a system that has no apt, compiler or development package."""

from __future__ import annotations

import os
import re
import subprocess
from pathlib import Path

from release_files import ROOT

_FOLDERS = (
    "include local/include lib/gcc lib/llvm-* lib/cmake lib/pkgconfig "
    "lib/*-linux-gnu/cmake lib/*-linux-gnu/pkgconfig share/cmake* share/pkgconfig "
    "lib/python3/dist-packages"
)
_PROGRAMS = re.compile(
    r"(apt|dpkg|clang|llvm|python|pytest|chrom|pkg-?conf|.*-linux-gnu-).*|"
    r"(cc|c\+\+|cpp|gcc|g\+\+|ld|lld|ar|as|ranlib|strip|objdump)([-.].*)?|"
    r"ccache|cmake|cpack|ctest|ninja|nproc|protoc"
)
_INHERITED = ("HOME", "TMPDIR")


class WithoutDebian:
    """Empty folders cover Debian's, in a mount namespace that ends with the command."""

    def __init__(self, folder: Path) -> None:
        self._bin = folder
        for entry in os.get_exec_path():
            for program in Path(entry).glob("*"):
                link = folder / program.name
                if not _PROGRAMS.fullmatch(program.name) and not link.is_symlink():
                    link.symlink_to(program.absolute())

    def __call__(self, *argv: str | Path, hide: Path | None = None) -> str:
        """All that the command prints. It runs in the clone, and must succeed."""
        hidden = [it for name in _FOLDERS.split() for it in Path("/usr").glob(name) if it.is_dir()]
        script = 'while [ "$1" != -- ]; do mount -t tmpfs none "$1"; shift; done; shift; exec "$@"'
        unshare = ["unshare", "--mount", *([] if os.geteuid() == 0 else ["--map-root-user"])]
        env = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        done = subprocess.run(
            [*unshare, "sh", "-ec", script, "sh", *hidden, *([hide] if hide else []), "--", *argv],
            cwd=ROOT,
            env={**env, "PATH": str(self._bin)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert done.returncode == 0, done.stdout[-20000:]
        return done.stdout
