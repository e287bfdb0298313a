"""The fixtures that all black-box tests share.

EBB names the program (default build/ebb). The Kubernetes programs come from K8S_BIN or PATH.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path

import pytest

from isolation import leave_the_network
from lab import PROGRAMS, Lab
from program import Program
from required import require, skipped_line

ROOT = Path(__file__).resolve().parents[1]

pytest_plugins = ["cloud_fixtures"]


def pytest_configure(config: pytest.Config) -> None:
    if not hasattr(config, "workerinput"):  # The workers of xdist inherit it.
        leave_the_network()


def pytest_terminal_summary(terminalreporter) -> None:
    if skipped := terminalreporter.stats.get("skipped"):
        reasons = [report.longrepr[2].removeprefix("Skipped: ") for report in skipped]
        terminalreporter.write_line(skipped_line(reasons))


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


def _control_plane(folders: pytest.TempPathFactory) -> Iterator[Lab]:
    require(*PROGRAMS, "kubectl", "openssl")
    with Lab(folders.mktemp("lab")) as started:
        yield started


@pytest.fixture
def lab(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Lab]:
    """An empty cluster for one test."""
    yield from _control_plane(tmp_path_factory)


@pytest.fixture(scope="module")
def shared_lab(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Lab]:
    """One cluster for a whole file, for tests that do not disturb each other."""
    yield from _control_plane(tmp_path_factory)
