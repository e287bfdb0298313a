"""A software bill of materials, in CycloneDX's JSON."""

from __future__ import annotations

import json
import time
import uuid
from pathlib import Path

from cmake_build import CMakeBuild
from common import epoch, sha256
from packages import Package

NAME = "sbom.cdx.json"


def _component(package: Package) -> dict[str, object]:
    return {
        "type": "library",
        "bom-ref": package.purl,
        "name": package.name,
        "version": package.version,
        "description": f"From {package.source}",
        "hashes": [{"alg": "SHA-256", "content": package.sha256}],
        "licenses": [{"expression": package.licence}],
        "purl": package.purl,
    }


def document(build: CMakeBuild, program: Path, packages: list[Package]) -> str:
    prices: dict[str, object] = {
        "type": "data",
        "bom-ref": "prices",
        "name": "Price lists of AWS, Azure and GCE",
        "description": "See licenses/prices/SOURCES.md",
        "licenses": [{"expression": "Apache-2.0 AND MIT-0 AND CC-BY-4.0"}],
    }
    components = [*map(_component, packages), prices]
    content = {
        "metadata": {
            "timestamp": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(epoch())),
            "tools": {"components": [{"type": "application", "name": build.compiler()}]},
            "component": {
                "type": "application",
                "bom-ref": program.name,
                "name": program.name,
                "version": build.version,
                "description": build.description,
                "hashes": [{"alg": "SHA-256", "content": sha256(program)}],
                "licenses": [{"expression": "Apache-2.0"}],
            },
        },
        "components": components,
        "dependencies": [
            {"ref": program.name, "dependsOn": [each["bom-ref"] for each in components]}
        ],
    }
    # A random number would make two builds differ.
    serial = uuid.uuid5(uuid.NAMESPACE_OID, json.dumps(content)).urn
    head = {"bomFormat": "CycloneDX", "specVersion": "1.5", "serialNumber": serial, "version": 1}
    return json.dumps({**head, **content}, indent=2) + "\n"
