#!/usr/bin/env python3
"""Checks that each layer under src/ includes only the layers and libraries that it may use,
and that only base/system/ knows which system ebb runs on."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# A file is in the layer with the longest name that its path starts with. A layer may also use
# whatever the layers that it names may use.
MAY_USE: dict[str, tuple[str, ...]] = {
    "base": (),
    "model": ("base",),
    "ports": ("model",),
    "catalog": ("model",),
    "cel": ("model",),
    "fit": ("cel",),
    "decide": ("catalog", "fit"),
    "control": ("decide", "ports"),
    "config": ("model",),
    "ingest": ("catalog", "cel"),
    "rewrite": ("ingest",),
    "discover": ("logs",),
    "crosscheck/disagreement": ("model",),
    "crosscheck": ("crosscheck/disagreement", "decide", "discover"),
    "snapshot": ("config", "ingest"),
    "http": ("ports",),
    "kube": ("http", "ingest"),
    "providers": ("kube",),
    "report": ("catalog",),
    "live": ("crosscheck", "explain", "kube"),
    "observe": ("live",),
    "web": ("explain/page", "fix/helm", "observe"),
    "explain": ("report", "crosscheck/disagreement"),
    "explain/page": ("fix/edit", "fix/report"),
    "explain/guide": ("lint/finding", "logs/report"),
    "fix/model": ("model",),
    "fix": ("decide", "fix/model", "ingest"),
    "fix/edit": ("fix/model", "ports", "rewrite"),
    "fix/repo": ("fix/edit", "fix/report"),
    "fix/helm": ("fix", "fix/edit"),
    "fix/report": ("fix/model", "explain"),
    "lint/finding": ("model",),
    "lint/as_written": ("model",),
    "lint": ("decide", "lint/finding", "lint/as_written"),
    "lint/edit": ("lint/finding", "lint/as_written", "rewrite"),
    "lint/report": ("lint/finding", "report"),
    "logs/summary": ("model",),
    "logs": ("config", "ingest", "logs/summary"),
    "logs/report": ("logs/summary", "report"),
    "sim/result": ("model",),
    "sim/bound": ("sim/result",),
    "sim": ("config", "ingest", "ports", "sim/bound"),
    "sim/report": ("sim/result", "report"),
}
MAY_USE["cli"] = tuple(MAY_USE)

# Libraries that stay behind one adapter, by the start of their headers' names.
CONFINED = {
    "grpc": ("providers/externalgrpc/",),
    "google/protobuf": ("providers/externalgrpc/",),
    "curl/": ("http/",),
    "utf8proc": ("base/utf8.cc",),
    "pugixml": ("providers/aws/client/xml.cc",),
    "simdjson": ("ingest/", "logs/lines/"),
    # Beside a plain path, which tests compare them with.
    "immintrin": ("ingest/syntax/json_scanner.cc",),
    "arm_neon": ("ingest/syntax/json_scanner.cc",),
}

SYSTEM_FOLDER = "base/system/"
# Headers, calls, constants and files that Linux and macOS do not share, or that a static program
# cannot use.
SYSTEM_HEADER = re.compile(
    r"(linux|asm|bits|gnu|mach|mach-o)/|sys/(?!(ioctl|mman|select|socket|stat|types|wait)\.h)"
    r"|(byteswap|crt_externs|dlfcn|elf|endian|error|features|iconv|malloc|nss|pty|sched|xlocale"
    r"|[a-hj-z]mmintrin|x86intrin|cpuid)\.h"
)
SYSTEM_NAME = re.compile(
    r"""(?<![\w.>])(
        (accept4|close_range|copy_file_range|dup3|epoll_\w+|eventfd|execvpe|fallocate|fdatasync
        |get_nprocs|getauxval|getrandom|gettid|inotify_\w+|malloc_trim|malloc_usable_size
        |memfd_create|memrchr|mremap|pipe2|posix_fadvise|posix_fallocate|ppoll|prctl|rawmemchr
        |renameat2|sched_[gs]et\w+|secure_getenv|sendfile|setpriority|signalfd|sigtimedwait|statx
        |strchrnul|syscall|timerfd_\w+|(pthread|posix_spawn)\w*_np)(?=\()
        |(environ|program_invocation_\w+|__linux__|__APPLE__|__GLIBC__|CLOCK_BOOTTIME|HOST_NAME_MAX
        |F_[GS]ETPIPE_SZ|MAP_POPULATE|MSG_NOSIGNAL|O_(DIRECT|NOATIME|PATH|TMPFILE)|POLLRDHUP
        |RUSAGE_THREAD|SOCK_(CLOEXEC|NONBLOCK))\b
    )|\bst_[acm]tim(espec)?\b|(?<=")/(proc|sys)/""",
    re.VERBOSE,
)

INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)')


def layer_of(path: str) -> str | None:
    layers = [it for it in MAY_USE if path.startswith((f"{it}/", f"{it}."))]
    return max(layers, key=len) if layers else None


def within_reach(layer: str) -> set[str]:
    return {layer}.union(*(within_reach(used) for used in MAY_USE[layer]))


def code_of(line: str) -> str:
    return re.sub(r"(^|\s)//.*", "", line)


def faults_of(file: Path, source: Path) -> Iterator[str]:
    path = file.relative_to(source).as_posix()
    layer = layer_of(path)
    if layer is None:
        yield f"{file}: its folder is not among the layers in {Path(__file__).name}"
        return
    allowed = within_reach(layer) | {None}
    for number, line in enumerate(file.read_text().splitlines(), 1):
        found = INCLUDE.match(line)
        special = SYSTEM_HEADER.match(found[1]) if found else SYSTEM_NAME.search(code_of(line))
        if special and not path.startswith(SYSTEM_FOLDER):
            name = found[1] if found else special[0]
            yield f"{file}:{number}: only {SYSTEM_FOLDER} may use {name}"
        if found is None:
            continue
        header = found[1]
        if header.startswith("../") or layer_of(header) not in allowed:
            yield f"{file}:{number}: {layer} may not include {header}"
        for start, homes in CONFINED.items():
            if header.startswith(start) and not path.startswith(homes):
                yield f"{file}:{number}: only {' and '.join(homes)} may include {header}"


def main(source: Path) -> int:
    files = sorted(file for file in source.rglob("*") if file.suffix in (".h", ".cc"))
    faults = [fault for file in files for fault in faults_of(file, source)]
    print("\n".join([*faults, f"{len(faults)} faults in {len(files)} files"]))
    return 1 if faults or not files else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parents[1] / "src"))
