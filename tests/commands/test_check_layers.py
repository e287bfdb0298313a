"""scripts/check_layers.py, on sources of one line."""

import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "scripts" / "check_layers.py"


def check(root, path, line):
    (root / path).parent.mkdir(parents=True)
    (root / path).write_text(line + "\n")
    return subprocess.run([sys.executable, SCRIPT, root], capture_output=True, text=True)


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("#include <sys/epoll.h>", "sys/epoll.h"),
        ("#include <iconv.h>", "iconv.h"),
        ("#ifdef __linux__", "__linux__"),
        ("if (::pipe2(ends, 0) != 0) return;", "pipe2"),
        ("char** entry = environ;", "environ"),
        ("return status.st_mtim;", "st_mtim"),
        ('Read("/sys/fs/cgroup/cpu.max");', "/sys/"),
    ],
)
def test_what_only_one_system_has_stays_in_one_folder(tmp_path, line, name):
    refused = check(tmp_path / "a", "cli/x.cc", line)
    assert refused.returncode == 1
    assert f"x.cc:1: only base/system/ may use {name}\n" in refused.stdout
    assert check(tmp_path / "b", "base/system/x.cc", line).returncode == 0


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("#include <sys/stat.h>", 0),
        ("Use(environment);  // Not pipe2(), which only Linux has.", 0),
        ('#include "base/text.h"', 0),
        ('#include "cli/help.h"', 1),
        ("#include <curl/curl.h>", 1),
        ("#include <immintrin.h>", 1),
    ],
)
def test_a_layer_has_posix_and_the_layers_below_it(tmp_path, line, status):
    assert check(tmp_path, "model/x.cc", line).returncode == status
