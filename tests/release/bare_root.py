"""Runs a static program in a root folder that holds only what a test puts there."""

from __future__ import annotations

import json
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path

from lab_api import PATIENCE, Json, find_binary


class BareRoot:
    """It has no library, /etc, /dev, /proc or /tmp, and the program cannot write to it."""

    def __init__(self, program: Path, directory: Path) -> None:
        self.directory = directory
        directory.mkdir()
        shutil.copy(program, directory / "program")

    def put(self, path: str, content: str | bytes) -> str:
        target = self.directory / path.lstrip("/")
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def __call__(
        self, *args: str, env: Mapping[str, str] | None = None
    ) -> subprocess.CompletedProcess[str]:
        """Runs one command to its end, whatever its exit status."""
        inside = [find_binary("bwrap"), "--ro-bind", str(self.directory), "/", "--chdir", "/"]
        return subprocess.run(
            [*inside, "--die-with-parent", "/program", *args],
            env=env or {},
            input="",
            capture_output=True,
            text=True,
            timeout=3 * PATIENCE,
        )

    def json(self, *args: str, env: Mapping[str, str] | None = None) -> Json:
        """The `-o json` result of a command that must succeed."""
        done = self(*args, "-o", "json", env=env)
        assert done.returncode == 0, done.stderr
        result: Json = json.loads(done.stdout)
        return result
