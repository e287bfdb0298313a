#!/usr/bin/env python3
"""Checks that each room under src/ includes only the rooms and libraries that it may use."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# A room may also use whatever the rooms that it names may use.
MAY_USE: dict[str, tuple[str, ...]] = {
    "model": (),
    "ports": ("model",),
    "fit": ("model",),
    "decide": ("fit",),
    "remedy": ("decide",),
    "lint": ("decide",),
    "control": ("decide", "ports"),
    "ingest": ("model",),
    "discover": ("ingest",),
    "snapshot": ("ingest",),
    "edit": ("ingest", "ports"),
    "kube": ("ingest", "ports"),
    "providers": ("kube",),
    "sim": ("ports", "ingest"),
    "report": ("model",),
    "observe": ("report", "ports"),
}
MAY_USE["cli"] = tuple(MAY_USE)

# Libraries that stay behind one adapter, by the start of their headers' names.
CONFINED = {
    "grpc": "providers/externalgrpc/",
    "google/protobuf": "providers/externalgrpc/",
    "curl/": "kube/",
    "simdjson": "ingest/",
}

INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)')


def within_reach(room: str) -> set[str]:
    return {room}.union(*(within_reach(used) for used in MAY_USE[room]))


def faults_of(file: Path, source: Path) -> Iterator[str]:
    path = file.relative_to(source).as_posix()
    room = path.split("/")[0]
    if room not in MAY_USE:
        yield f"{file}: {room} is not among the rooms in {Path(__file__).name}"
        return
    allowed = within_reach(room)
    for number, line in enumerate(file.read_text().splitlines(), 1):
        found = INCLUDE.match(line)
        if found is None:
            continue
        header = found[1]
        other = header.split("/")[0]
        if other == ".." or (other in MAY_USE and other not in allowed):
            yield f"{file}:{number}: {room} may not include {header}"
        for start, home in CONFINED.items():
            if header.startswith(start) and not path.startswith(home):
                yield f"{file}:{number}: only {home} may include {header}"


def main(source: Path) -> int:
    files = sorted(file for file in source.rglob("*") if file.suffix in (".h", ".cc"))
    faults = [fault for file in files for fault in faults_of(file, source)]
    print("\n".join([*faults, f"{len(faults)} forbidden includes in {len(files)} files"]))
    return 1 if faults or not files else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parents[1] / "src"))
