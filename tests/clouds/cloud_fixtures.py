"""The fake clouds, and the only way in which a test starts a program against one."""

from __future__ import annotations

import importlib
import sys
from collections.abc import Callable, Iterator

import pytest

from driver import Driver
from fake import FakeCloud
from program import Program
from sealed import Sealed

CLOUDS = ("aws", "gce", "azure")


class Fakes:
    def __init__(self, folders: pytest.TempPathFactory) -> None:
        self._folders = folders
        self.made: list[FakeCloud] = []

    def __call__(self, kind: str | type[FakeCloud]) -> FakeCloud:
        """Starts the fake of a provider, or of a class."""
        if isinstance(kind, str):
            return self(getattr(importlib.import_module(f"fake_{kind}"), f"Fake{kind.title()}"))
        self.made.append(kind(self._folders.mktemp(kind.provider)))
        return self.made[-1]


@pytest.fixture
def fakes(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Fakes]:
    """Fails the test if a cloud got to pick a running machine, or was called amiss."""
    started = Fakes(tmp_path_factory)
    yield started
    for cloud in started.made:
        cloud.close()
        for call in cloud.calls[-60:]:
            print(f"{call.at:.2f} {call.action} {call.response.status} {call.trouble or ''}")
    assert [machine.name for cloud in started.made for machine in cloud.picked] == []
    if complaints := [complaint for cloud in started.made for complaint in cloud.complaints]:
        pytest.fail("\n".join(complaints), pytrace=False)


@pytest.fixture
def aws(fakes: Fakes) -> FakeCloud:
    return fakes("aws")


@pytest.fixture
def gce(fakes: Fakes) -> FakeCloud:
    return fakes("gce")


@pytest.fixture
def azure(fakes: Fakes) -> FakeCloud:
    return fakes("azure")


@pytest.fixture(params=CLOUDS)
def fake(request: pytest.FixtureRequest, fakes: Fakes) -> FakeCloud:
    """Each cloud in turn."""
    return fakes(request.param)


@pytest.fixture
def sealed(ebb: Program, fakes: Fakes) -> Iterator[Sealed]:
    """The program. Fails the test if it prints a secret, or reaches for another host."""
    if sys.platform != "linux":
        pytest.skip("needs Linux")  # For the guard, without which nothing may run.
    program = Sealed(ebb.path, ebb.directory)
    program.started = ebb.started
    yield program
    for running in program.started:
        running.kill()
    for cloud in fakes.made:
        cloud.open_gates()
    statuses = [driver.close() for driver in program.drivers]
    output = program.output()
    assert [secret for cloud in fakes.made for secret in cloud.secrets if secret in output] == []
    assert program.guard.take_refused() == []
    assert not any(statuses), output[-4000:]


@pytest.fixture
def connect(sealed: Sealed) -> Callable[..., Driver]:
    return sealed.connect
