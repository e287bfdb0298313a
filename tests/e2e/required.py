"""For tests that need a program which may not be installed."""

from __future__ import annotations

import os
from collections.abc import Sequence

import pytest

from lab import PROGRAMS
from lab_api import LabError, find_binary

# What scripts/install-tools.sh takes from conda-forge.
_FROM_CONDA = {*PROGRAMS, "kubectl", "helm", "moto_server"}


def require(*programs: str) -> None:
    """Skips the test if a program is missing; in CI, fails it."""
    for program in programs:
        try:
            find_binary(program)
        except LabError as error:
            if os.environ.get("CI"):
                pytest.fail(f"{error}, and CI skips nothing", pytrace=False)
            pytest.skip(f"needs {program}")


def skipped_line(reasons: Sequence[str]) -> str:
    """Says what was skipped and how to get it, given each skipped test's "needs ..."."""
    needs = {reason.removeprefix("needs ") for reason in reasons}
    from_conda = needs & _FROM_CONDA
    programs = needs & {"chromium", "chromedriver", "openssl", "prometheus", "promtool"}
    rest = needs - from_conda - programs
    if from_conda & set(PROGRAMS):
        from_conda = from_conda - set(PROGRAMS) | {"a control plane"}
    parts = [
        (from_conda, " (install micromamba, conda or pixi, then run make test again)"),
        (programs, " (put on PATH)"),
        (rest, ""),
    ]
    listed = "; ".join(", ".join(sorted(names)) + remedy for names, remedy in parts if names)
    return f"Skipped {len(reasons)} of the tests, for want of: {listed}."
