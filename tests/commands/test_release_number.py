"""The version in the chart is the only one."""

import re
import subprocess

import yaml

from shipped import DEPLOY

ROOT = DEPLOY.parent
CHART = yaml.safe_load((DEPLOY / "chart" / "Chart.yaml").read_text())
VERSION = CHART["version"]


def test_the_program_the_chart_and_the_release_scripts_agree(ebb):
    assert re.fullmatch(r"\d+\.\d+\.\d+", VERSION)
    assert CHART["appVersion"] == VERSION
    assert ebb("version").stdout == f"ebb {VERSION}\n"
    assert subprocess.check_output(ROOT / "release" / "version.sh", text=True) == f"{VERSION}\n"


def test_the_manifests_and_the_manual_name_no_other_release():
    pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md"), *(DEPLOY / "manifests").iterdir()]
    named = {
        (page.name, found)
        for page in pages
        for found in re.findall(r"\bebb[:_-]v?(\d+\.\d+\.\d+)", page.read_text())
    }
    assert named and not {(page, found) for page, found in named if found != VERSION}
