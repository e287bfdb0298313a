"""Fixtures of the tests of the release files, which `make check-release` builds and runs.

BUILD names the build folder (default build), and DIST the folder of release files in it.
"""

from __future__ import annotations

import os
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pytest

from containers import Image
from release_files import IMAGE, ROOT, built
from required import require


@pytest.fixture
def clone(tmp_path: Path) -> Path:
    """The last commit, cloned from a git URL. What is not committed is not in it."""
    folder = tmp_path / "clone"
    subprocess.run(["git", "clone", "--quiet", ROOT.as_uri(), folder], check=True)
    return folder


@pytest.fixture
def image() -> Iterator[Image]:
    """The image, unpacked. What it started is killed afterwards; a failed test shows its log."""
    require("umoci", "bwrap")
    # Not under pytest's folder, which the image's user may not enter.
    with tempfile.TemporaryDirectory(prefix="ebb-image-") as folder:
        os.chmod(folder, 0o755)
        unpacked = Image(built(IMAGE), Path(folder))
        yield unpacked
        for running in unpacked.started:
            running.kill()
            print(running.log()[-8000:])
