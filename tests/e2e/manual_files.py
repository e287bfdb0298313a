"""The files that the manual's commands name, as a user of the example cluster would have them."""

from __future__ import annotations

import gzip
import json
import re
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

import yaml

from example_cluster import SNAPSHOT, status_config_map
from manual import ROOT, Example

LOG = """\
I0105 09:00:00.000100 1 static_autoscaler.go:306] Starting main loop
I0105 09:00:00.000200 1 cluster.go:160] node worker-1 cannot be removed: \
not enough pod disruption budget to move shop/billing-w4w5swxk7-8d98x
I0105 09:00:00.000300 1 cluster.go:174] node worker-7 may be removed
"""
_PODS = b"arrival,duration,cpu,memory,gpus,evictable,workload\n0,3600,3000,4096,0,1,web\n"
_PATCH = """\
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: billing, namespace: shop}
spec: {minAvailable: 0}
"""
# Left to the scheduler, the node would vary, and with it the fix.
_VALUES = """\
frontend:
  pdb: {create: true}
  affinity:
    nodeAffinity:
      preferredDuringSchedulingIgnoredDuringExecution:
        - weight: 100
          preference:
            matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [gpu-1]}]
"""
_TEXTS = {
    "dump.json": json.dumps({"apiVersion": "v1", "kind": "List", "items": SNAPSHOT["items"]}),
    "autoscaler.log": LOG,
    "status.yaml": yaml.safe_dump(status_config_map()),
    "patch.yaml": _PATCH,
    "prod.yaml": _VALUES,
    "our-prices.csv": "type,on_demand\nm5.large,0.081\n",
    "types.csv": "name,price,cpu,memory,gpus,boot,cores,gib\nsmall,0.192,3670,13762,0,90,4,16\n",
}


def _repository(folder: Path) -> None:
    """The example's manifests, in git."""
    folder.mkdir()
    for obj in SNAPSHOT["items"]:
        if obj["kind"] in ("Deployment", "PodDisruptionBudget"):
            written = {key: value for key, value in obj.items() if key != "status"}
            name = f"{obj['metadata']['name']}-{obj['kind'].lower()}.yaml"
            (folder / name).write_text(yaml.safe_dump(written))
    for step in (["init", "--quiet"], ["add", "."]):
        subprocess.run(["git", *step], cwd=folder.parent, check=True)


def _copy_of(source: str) -> Callable[[Path], object]:
    return lambda path: shutil.copytree(ROOT / source, path)


_OTHERS: dict[str, Callable[[Path], object]] = {
    "examples/cluster.json": lambda path: _copy_of("examples")(path.parent),
    "deploy/chart": _copy_of("deploy/chart"),
    "deploy/manifests": _copy_of("deploy/manifests"),
    "deploy": _repository,
    "./shop": _copy_of("tests/commands/charts/shop"),
    "pods.csv.gz": lambda path: path.write_bytes(gzip.compress(_PODS)),
    ".": lambda path: _repository(path / "manifests"),
}


def lay_out(example: Example, folder: Path) -> None:
    named = {
        re.sub(r"^--[a-z-]+=|/$|(?<=^deploy/manifests)/.*", "", word)
        for call in example.calls
        for word in call.arguments
    }
    for name in sorted(named):
        if (folder / name).exists() and name != ".":
            continue
        if name in _TEXTS:
            (folder / name).write_text(_TEXTS[name])
        elif name in _OTHERS:
            _OTHERS[name](folder / name)
