#!/usr/bin/env python3
"""Writes SHA256SUMS and the krew manifest, ebb.yaml, for the release files in a folder."""

from __future__ import annotations

import argparse
import json
import re
import tarfile
from pathlib import Path

import sbom
from common import ReleaseError, run_script, sha256

SUMMED = (".deb", ".tar", ".tar.gz", ".tgz")
PLUGIN = re.compile(r"kubectl-ebb-(\w+)-(\w+)\.tar\.gz")
HEAD = """\
apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: ebb
spec:
  version: v{version}
  shortDescription: Explain why nodes stay and pods are pending
  description: |
    Says why the autoscaler keeps each node and why a pod is pending, for a live
    cluster or a dump, and finds the changes that would let the nodes go.
  caveats: |
    krew does not install completion. For that, copy kubectl_complete-ebb from
    ~/.krew/store/ebb/v{version}/ to a folder on your PATH.
  platforms:
"""
PLATFORM = """\
    - selector:
        matchLabels:
          os: {os}
          arch: {arch}
      uri: {uri}
      sha256: "{sha256}"
      bin: kubectl-ebb
"""


def _version(archive: Path) -> str:
    with tarfile.open(archive) as tar:
        if sbom.NAME not in tar.getnames() or not (bill := tar.extractfile(sbom.NAME)):
            raise ReleaseError(f"{archive} has no {sbom.NAME}")
        return str(json.load(bill)["metadata"]["component"]["version"])


def manifest(folder: Path, url: str) -> str:
    """Without an address, `uri` is the file's name: krew needs one even with --archive."""
    plugins = [found for path in sorted(folder.iterdir()) if (found := PLUGIN.fullmatch(path.name))]
    versions = {_version(folder / found[0]) for found in plugins}
    if len(versions) != 1:
        raise ReleaseError(f"{folder} must hold archives of kubectl-ebb of one version;"
                           f" it has {', '.join(sorted(versions)) or 'none'}")
    text = HEAD.format(version=versions.pop())
    for name, system, arch in (found.group(0, 1, 2) for found in plugins):
        uri = json.dumps(f"{url.rstrip('/')}/{name}" if url else name)
        text += PLATFORM.format(os=system, arch=arch, uri=uri, sha256=sha256(folder / name))
    return text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--url", default="", help="where the folder's files will be published")
    arguments = parser.parse_args()
    folder: Path = arguments.folder
    (folder / "ebb.yaml").write_text(manifest(folder, arguments.url))
    files = sorted(path for path in folder.iterdir() if path.name.endswith(SUMMED))
    (folder / "SHA256SUMS").write_text("".join(f"{sha256(path)}  {path.name}\n" for path in files))


if __name__ == "__main__":
    run_script(main)
