"""The packages that a release file's parts come from, and the files that each gave."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from urllib.parse import quote

from common import ReleaseError, output, sha256

INDEX = "packages.json"


@dataclass
class Package:
    """Paths are relative to the folder that it was unpacked in."""

    name: str
    version: str
    licence: str
    purl: str
    sha256: str
    source: str
    texts: list[str]
    files: list[str]


def from_deb(deb: Path, licences: dict[str, str], files: list[str]) -> Package:
    form = "${Package} ${Version} ${Architecture} ${source:Package} ${source:Version}"
    name, version, arch, source, source_version = output(
        "dpkg-deb", "--show", f"--showformat={form}", deb
    ).split()
    # Scanners look for advisories under the source package's name.
    upstream = quote(f"{source}@{source_version}")
    return Package(
        name=name,
        version=version,
        licence=licences.get(name, ""),
        purl=f"pkg:deb/debian/{quote(name)}@{quote(version, ':')}?arch={arch}&upstream={upstream}",
        sha256=sha256(deb),
        source=f"Debian's source package {source} {source_version}",
        texts=[f"usr/share/doc/{name}/copyright"],
        files=files,
    )


def from_conda(prefix: Path) -> list[Package]:
    """What is installed in a conda environment."""
    packages = []
    for record in sorted(prefix.glob("conda-meta/*.json")):
        meta = json.loads(record.read_text())
        name, version = meta["name"], meta["version"]
        texts = [path for path in meta["files"] if path.startswith("share/licenses/")]
        # Most packages leave their licence in the installer's cache.
        cached = Path(meta.get("extracted_package_dir", prefix), "info/licenses").rglob("*")
        packages.append(Package(
            name=name,
            version=version,
            licence=meta.get("license", ""),
            purl=f"pkg:conda/{name}@{quote(version)}?build={meta['build']}&channel=conda-forge",
            sha256=meta["sha256"],
            source=f"conda-forge's package {name} {version}",
            texts=texts or sorted(str(path) for path in cached if path.is_file()),
            files=meta["files"],
        ))
    return packages


def write_index(sysroot: Path, packages: list[Package]) -> None:
    (sysroot / INDEX).write_text(json.dumps([asdict(package) for package in packages]))


def read_index(sysroot: Path) -> list[Package]:
    return [Package(**fields) for fields in json.loads((sysroot / INDEX).read_text())]


def owners(root: Path, packages: list[Package], files: set[Path]) -> list[Package]:
    """The packages, unpacked in `root`, that hold these files. Each file must have one."""
    owner = {root / path: package for package in packages for path in package.files}
    if strays := sorted(files - owner.keys()):
        raise ReleaseError(f"the program holds {strays[0]}, which is from no package in {root}")
    names = {owner[path].name for path in files}
    return [package for package in packages if package.name in names]
