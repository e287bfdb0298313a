"""Where `make check-release` leaves what it builds."""

from __future__ import annotations

import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("BUILD", ROOT / "build")).resolve()
DIST = Path(os.environ.get("DIST", BUILD / "dist")).resolve()
VERSION = subprocess.check_output(ROOT / "release" / "version.sh", text=True).strip()
IMAGE = DIST / "ebb-image.tar"
ARM_IMAGE = DIST / "ebb-image-arm64.tar"


def built(path: Path) -> Path:
    if not path.exists():
        pytest.fail(f"{path} is missing: run make check-release", pytrace=False)
    return path
