"""Keeps a program whose endpoint was not overridden from leaving the machine."""

from __future__ import annotations

import ctypes
import fcntl
import os
import socket
import struct
import sys
from pathlib import Path

_CLONE_NEWUSER, _CLONE_NEWNET = 0x10000000, 0x40000000
_SIOCSIFFLAGS, _IFF_UP = 0x8914, 1


def _enter(namespaces: int) -> None:
    user, group = os.geteuid(), os.getegid()
    if ctypes.CDLL(None, use_errno=True).unshare(namespaces) != 0:
        raise OSError(ctypes.get_errno(), "unshare")
    if namespaces & _CLONE_NEWUSER:
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
        Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))


def _can_enter(namespaces: int) -> bool:
    """A child tries, since there is no way back from a namespace that is half made."""
    if (child := os.fork()) == 0:
        try:
            _enter(namespaces)
            os._exit(0)
        finally:
            os._exit(1)
    return os.waitpid(child, 0)[1] == 0


def leave_the_network() -> None:
    """Moves this process, which must have one thread, to a network that has only loopback.

    Does nothing where the system allows no such namespace.
    """
    if sys.platform != "linux":
        return
    choices = (_CLONE_NEWNET, _CLONE_NEWNET | _CLONE_NEWUSER)
    if namespaces := next(filter(_can_enter, choices), None):
        _enter(namespaces)


class Guard:
    """tests/guard/loopback_guard.cc, which needs no privilege."""

    def __init__(self, library: Path, log: Path) -> None:
        # The loader would only warn, and run the program unguarded.
        if not library.is_file():
            raise FileNotFoundError(f"{library} is missing: run make test-programs")
        log.write_text("")
        self._log = log
        self.environment = {"LD_PRELOAD": str(library), "LOOPBACK_GUARD_LOG": str(log)}

    def take_refused(self) -> list[str]:
        """The hosts that were refused since the last call."""
        refused = self._log.read_text().split()
        self._log.write_text("")
        return refused
