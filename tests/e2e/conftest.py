"""Fixtures of the end-to-end tests.

The Kubernetes programs come from K8S_BIN or PATH.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path

import pytest

from driver import Drivers
from grpc_cloud import GrpcCloud
from lab import PROGRAMS, Lab
from lab_api import LabError, find_binary
from program import Program


def require(*programs: str) -> None:
    """Skips the test if a program is missing; in CI, fails it."""
    for program in programs:
        try:
            find_binary(program)
        except LabError as error:
            if os.environ.get("CI"):
                pytest.fail(f"{error}, and CI skips nothing", pytrace=False)
            pytest.skip(str(error))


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


@pytest.fixture
def cloud(lab: Lab, tmp_path: Path) -> Iterator[GrpcCloud]:
    """A provider for `lab` that is not started yet."""
    made = GrpcCloud(lab, tmp_path, "new")
    yield made
    made.stop()


@pytest.fixture
def drive(ebb: Program) -> Iterator[Drivers]:
    """Starts the adapters without a controller. Each must exit cleanly afterwards."""
    drivers = Drivers(ebb.path.parent / "bin" / "port_driver")
    yield drivers
    assert not any([driver.close() for driver in drivers.started])
