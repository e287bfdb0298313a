"""What the release scripts share. They need only Python's standard library."""

from __future__ import annotations

import gzip
import hashlib
import io
import os
import subprocess
import sys
import tarfile
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


class ReleaseError(Exception):
    """A failure that the user can mend."""


def run_script(main: Callable[[], None]) -> None:
    try:
        main()
    except (ReleaseError, OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"{Path(sys.argv[0]).name}: {error}")


def output(*command: str | Path, cwd: Path | None = None) -> str:
    return subprocess.check_output([str(word) for word in command], cwd=cwd, text=True)


def sha256(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def epoch() -> int:
    """The one time that a release file may hold: the commit's."""
    if given := os.environ.get("SOURCE_DATE_EPOCH"):
        return int(given)
    if (ROOT / ".git").exists():
        return int(output("git", "log", "-1", "--format=%ct", cwd=ROOT))
    # `git archive` gives every file the commit's time.
    return int((ROOT / "CMakeLists.txt").stat().st_mtime)


def write_tar(folder: Path, archive: Path) -> None:
    """Packs what `folder` holds with gzip, in a way that shows no user, umask or clock."""
    time = epoch()

    def plain(entry: tarfile.TarInfo) -> tarfile.TarInfo:
        entry.uid = entry.gid = 0
        entry.uname = entry.gname = ""
        entry.mtime = time
        entry.mode = 0o755 if entry.mode & 0o100 else 0o644
        return entry

    unpacked = io.BytesIO()
    with tarfile.open(fileobj=unpacked, mode="w", format=tarfile.USTAR_FORMAT) as tar:
        for path in sorted(folder.rglob("*")):
            tar.add(path, str(path.relative_to(folder)), recursive=False, filter=plain)
    partial = archive.with_name(f"{archive.name}.partial")
    partial.write_bytes(gzip.compress(unpacked.getvalue(), mtime=0))
    partial.replace(archive)
