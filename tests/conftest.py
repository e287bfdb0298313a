"""The fixture that all black-box tests share. EBB names the program (default build/ebb)."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path

import pytest

from program import Program

ROOT = Path(__file__).resolve().parents[1]


@pytest.fixture
def ebb(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Program]:
    """The program. What it started is killed afterwards, and a failed test shows its log."""
    path = Path(os.environ.get("EBB", ROOT / "build" / "ebb")).resolve()
    if not path.is_file():
        pytest.fail(f"{path} is missing: run make, or set EBB", pytrace=False)
    program = Program(path, tmp_path_factory.mktemp("ebb"))
    yield program
    for running in program.started:
        running.kill()
        print(f"--- {running.log_file} ---\n{running.log()[-8000:]}")
