"""Fixtures of the command-line tests, which need no cluster."""

from __future__ import annotations

import json
from collections.abc import Callable
from pathlib import Path

import pytest

from lab_api import Json


@pytest.fixture
def save(tmp_path: Path) -> Callable[[list[Json]], Path]:
    """Writes objects as `kubectl get -o json` would, always to the same file."""

    def write(objects: list[Json]) -> Path:
        path = tmp_path / "dump.json"
        path.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": objects}))
        return path

    return write
