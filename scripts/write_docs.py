#!/usr/bin/env python3
"""Rewrites the parts of docs/ that come from the program's tables. `make docs` runs it.

A part stands between the lines `<!-- make docs: NAME -->` and `<!-- end -->`.
"""

from __future__ import annotations

import argparse
import difflib
import json
import re
import subprocess
import sys
from pathlib import Path

PART = re.compile(r"^<!-- make docs: (\S+) -->\n(?:(?!<!-- ).*\n)*<!-- end -->$", re.MULTILINE)
IDLE_MANIFEST = "{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: any}}"


def parts_of(ebb: Path) -> dict[str, str]:
    def output(*arguments: str, stdin: str = "") -> str:
        argv = [str(ebb.resolve()), *arguments]
        return subprocess.run(
            argv, input=stdin, stdout=subprocess.PIPE, text=True, check=True
        ).stdout

    def sections(topic: str) -> str:
        """The page has its own title and introduction."""
        text = output("help", topic, "-o", "markdown")
        return text[text.index("\n## ") :]

    def lint_rules() -> str:
        """SARIF describes every rule, whatever was found."""
        (run,) = json.loads(output("lint", "-", "-o", "sarif", stdin=IDLE_MANIFEST))["runs"]
        rows = ["| rule | finds | remedy |", "| --- | --- | --- |"]
        for rule in run["tool"]["driver"]["rules"]:
            finds = rule["shortDescription"]["text"]
            remedy = rule["fullDescription"]["text"].removeprefix(finds).strip()
            rows.append(f"| `{rule['id']}` | {finds} | {remedy} |")
        return "\n".join(rows)

    return {
        "commands": sections("all"),
        "flags": sections("flags"),
        "causes": output("explain", "--reason", "all", "-o", "markdown"),
        "lint-rules": lint_rules(),
    }


def renewed(pages: dict[Path, str], parts: dict[str, str]) -> dict[Path, str]:
    found = sorted(name for text in pages.values() for name in PART.findall(text))
    if found != sorted(parts):
        sys.exit(f"the pages must mark each of {sorted(parts)} once, and they mark {found}")

    def fill(part: re.Match[str]) -> str:
        return f"<!-- make docs: {part[1]} -->\n\n{parts[part[1]].strip()}\n\n<!-- end -->"

    return {page: PART.sub(fill, text) for page, text in pages.items()}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ebb", type=Path, help="the program")
    parser.add_argument("--docs", type=Path, default=Path(__file__).resolve().parents[1] / "docs")
    parser.add_argument("--check", action="store_true", help="only show what is stale, and fail")
    options = parser.parse_args()
    pages = {page: page.read_text("utf-8") for page in sorted(options.docs.glob("*.md"))}
    fresh = renewed(pages, parts_of(options.ebb))
    stale = [page for page in pages if fresh[page] != pages[page]]
    for page in stale:
        if options.check:
            print(f"{page} is stale: run `make docs`")
            old, new = pages[page].splitlines(True), fresh[page].splitlines(True)
            sys.stdout.writelines(difflib.unified_diff(old, new, "the page", "the program", n=0))
        else:
            page.write_text(fresh[page], "utf-8")
            print(f"rewrote {page}")
    return 1 if stale and options.check else 0


if __name__ == "__main__":
    sys.exit(main())
