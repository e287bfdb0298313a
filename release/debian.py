"""Fetches one Debian release's packages with apt, without root or the system's own lists."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path

from common import ReleaseError, output

KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")
DEBIAN_SUITE = "(bookworm|trixie|forky|sid|oldstable|stable|testing|unstable)"


def system_mirror(suffix: str) -> str | None:
    """Where the system's sources have Debian's main archive, or the one with this suffix."""
    form = "$(RELEASE) $(COMPONENT) $(REPO_URI)"
    targets = output("apt-get", "indextargets", "--no-release-info", "--format", form)
    found = re.search(rf"^{DEBIAN_SUITE}{suffix} main (\S*/debian{suffix}(/|\.list/?))$", targets,
                      re.MULTILINE)
    return found[2].rstrip("/") if found else None


def mirrors() -> tuple[str, str]:
    """The addresses of the main archive and of the security archive."""
    main = os.environ.get("DEBIAN_MIRROR") or system_mirror("")
    if not main:
        raise ReleaseError("apt's sources name no mirror of Debian. Set DEBIAN_MIRROR to one.")
    security = os.environ.get("DEBIAN_SECURITY_MIRROR") or system_mirror("-security")
    return main, security or f"{main.rstrip('/')}-security"


class Apt:
    """An apt whose whole state is in `folder`. It uses the system's settings, such as a proxy."""

    def __init__(self, folder: Path, suite: str, arch: str) -> None:
        if not shutil.which("apt-get") or not KEYRING.is_file():
            raise ReleaseError("release files are built with apt-get and debian-archive-keyring")
        (folder / "lists/partial").mkdir(parents=True)
        (folder / "none").mkdir()
        (folder / "status").touch()
        main, security = mirrors()
        (folder / "sources.list").write_text(
            f"deb [signed-by={KEYRING}] {main} {suite} main\n"
            f"deb [signed-by={KEYRING}] {security} {suite}-security main\n"
        )
        self._config = folder / "apt.conf"
        self._config.write_text(f"""
            #clear APT::Architectures;
            #clear APT::Default-Release;
            #clear APT::Update;
            APT::Architecture "{arch}";
            APT::Architectures {{ "{arch}"; }};
            APT::Sandbox::User "root";
            APT::Update::Error-Mode "any";
            Acquire::Languages "none";
            Acquire::Retries "3";
            Dir::Cache "{folder}";
            Dir::Cache::pkgcache "pkgcache.bin";
            Dir::Etc::Preferences "{folder}/status";
            Dir::Etc::PreferencesParts "{folder}/none";
            Dir::Etc::SourceList "{folder}/sources.list";
            Dir::Etc::SourceParts "{folder}/none";
            Dir::State::Lists "{folder}/lists";
            Dir::State::status "{folder}/status";
        """)
        self._get("update")

    def versions(self, packages: Iterable[str]) -> dict[str, list[str]]:
        """The versions on offer of each package, newest first."""
        offered: dict[str, list[str]] = {name: [] for name in packages}
        for line in output("apt-cache", "-c", self._config, "madison", *offered).splitlines():
            name, version, _ = (field.strip() for field in line.split("|"))
            offered.setdefault(name, []).append(version)
        if absent := [name for name, found in offered.items() if not found]:
            raise ReleaseError(f"the mirror has no {', '.join(absent)}")
        return offered

    def download(self, versions: dict[str, str], folder: Path) -> list[Path]:
        """apt checks each file against the signed lists."""
        folder.mkdir()
        self._get("download", *map("=".join, versions.items()), cwd=folder)
        return sorted(folder.glob("*.deb"))

    def _get(self, *arguments: str, cwd: Path | None = None) -> None:
        subprocess.run(["apt-get", "-qq", "-c", str(self._config), *arguments], cwd=cwd, check=True)
