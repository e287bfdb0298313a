"""What deploy/ ships, so that tests run under the rights that users grant."""

from __future__ import annotations

import json
import os
import subprocess
from pathlib import Path
from typing import Any

import yaml

from lab import Lab
from lab_api import Json, LabError, find_binary
from required import require
from objects import name_of, rule

DEPLOY = Path(__file__).resolve().parents[2] / "deploy"
_RBAC_KINDS = ("ServiceAccount", "ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding")
_READ = "get list watch"
# What cluster-autoscaler's chart grants, under which ebb must work too.
AUTOSCALER_ROLE = [
    rule("", "nodes", f"{_READ} update"),
    rule("", "pods namespaces replicationcontrollers", _READ),
    rule("", "persistentvolumeclaims persistentvolumes", _READ),
    rule("", "configmaps", f"{_READ} create update"),
    rule("", "pods/eviction", "create"),
    rule("", "events", "create patch"),
    rule("apps", "daemonsets replicasets statefulsets", _READ),
    rule("batch", "jobs cronjobs", _READ),
    rule("policy", "poddisruptionbudgets", "list watch"),
    rule("storage.k8s.io", "storageclasses csinodes csidrivers csistoragecapacities", _READ),
    rule("coordination.k8s.io", "leases", "create get update"),
]


def rendered(
    release: str = "ebb", namespace: str = "kube-system", hooks: bool = False, **values: Any
) -> list[Json]:
    """The objects that `helm template` gives for these values."""
    require("helm")
    helm = [find_binary("helm"), "template", release, str(DEPLOY / "chart")]
    done = subprocess.run(
        [*helm, "--namespace", namespace, f"--no-hooks={not hooks}", "--values", "-"],
        input=json.dumps(values),
        env={"PATH": os.defpath},
        capture_output=True,
        text=True,
    )
    if done.returncode != 0:
        raise LabError(f"helm template: {done.stderr.strip()}")
    return [obj for obj in yaml.safe_load_all(done.stdout) if obj]


def one_of(objects: list[Json], kind: str) -> Json:
    (found,) = (obj for obj in objects if obj["kind"] == kind)
    return found


def pod_spec(objects: list[Json], kind: str = "Deployment") -> Json:
    spec: Json = one_of(objects, kind)["spec"]["template"]["spec"]
    return spec


def shipped_kubeconfig(
    lab: Lab, provider: str = "kwok", release: str = "ebb", **values: Any
) -> Path:
    """Applies the chart's account and roles, and returns a kubeconfig that logs in with them.

    Some rights follow values, such as `dryRun`, `healConditions`, and an expander in `args`.
    """
    values.setdefault("externalgrpc", {"address": "127.0.0.1:1"})
    values.setdefault("autoscalingGroups", [{"name": "any", "minSize": 0, "maxSize": 1}])
    return own_kubeconfig(lab, rendered(release, provider=provider, **values))


def own_kubeconfig(lab: Lab, objects: list[Json]) -> Path:
    """Applies the account and roles among `objects`, and logs in with them."""
    lab.apply(*(obj for obj in objects if obj["kind"] in _RBAC_KINDS))
    return lab.kubeconfig_of(name_of(one_of(objects, "ServiceAccount")))
