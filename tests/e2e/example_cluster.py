"""examples/cluster.json on a real control plane, with its autoscaler and one pending pod."""

from __future__ import annotations

import copy
import json
from collections.abc import Iterator

import yaml

from lab import Lab
from lab_api import ApiError, Json, condition_status, wait_for
from machine_controller import MachineController
from manual import ROOT
from objects import config_map, definition, deployment, manifest, name_of, pod_template

SNAPSHOT = json.loads((ROOT / "examples" / "cluster.json").read_text())
_TTL = "node.alpha.kubernetes.io/ttl"
_RBAC = "rbac.authorization.k8s.io/v1"
_CAPI = "cluster.x-k8s.io/v1beta2"
# Each comes after what it owns, which it then adopts. So pods keep their names and nodes.
_WORKLOADS = {
    "Pod": "v1",
    "ReplicaSet": "apps/v1",
    "Deployment": "apps/v1",
    "DaemonSet": "apps/v1",
    "StatefulSet": "apps/v1",
    "PodDisruptionBudget": "policy/v1",
}
# The other kinds that examples leave behind.
_LEFT_BEHIND = {
    "v1": "ConfigMap Secret Service ServiceAccount",
    "batch/v1": "Job",
    _RBAC: "ClusterRole ClusterRoleBinding Role RoleBinding",
    "karpenter.sh/v1": "NodePool NodeClaim",
    "monitoring.coreos.com/v1": "ServiceMonitor PrometheusRule",
    _CAPI: "MachineDeployment MachineSet Machine",
    f"infrastructure.{_CAPI}": "TestMachineTemplate",
}


def _path(obj: Json, name: str = "") -> str:
    root = "/api" if obj["apiVersion"] == "v1" else "/apis"
    namespace = obj.get("metadata", {}).get("namespace")
    scope = f"/namespaces/{namespace}" if namespace else ""
    return f"{root}/{obj['apiVersion']}{scope}/{obj['kind'].lower()}s/{name}".rstrip("/")


def _key(obj: Json) -> str:
    return _path(obj, name_of(obj))


def _saved(kind: str) -> list[Json]:
    return [copy.deepcopy(obj) for obj in SNAPSHOT["items"] if obj["kind"] == kind]


def _nodes() -> Iterator[Json]:
    """As a kubelet registers them."""
    for node in _saved("Node"):
        node["metadata"]["labels"]["kubernetes.io/os"] = "linux"
        del node["status"]["conditions"]
        yield node


def _with_pods(controller: Json, nodes: dict[str, str], revision: str = "") -> list[Json]:
    """A controller after its pods, which `nodes` names and places, and after its ReplicaSet."""
    name, namespace = name_of(controller), controller["metadata"]["namespace"]
    spec = controller["spec"]
    template = copy.deepcopy(spec["template"])
    between = []
    if controller["kind"] == "Deployment":
        labels = template["metadata"]["labels"]
        labels["pod-template-hash"] = revision
        own = {**spec, "selector": {"matchLabels": labels}, "template": template}
        between = [manifest("apps/v1", "ReplicaSet", f"{name}-{revision}", namespace, spec=own)]
        between[0]["metadata"]["labels"] = labels
    else:
        spec["updateStrategy"] = {"type": "OnDelete"}
    pods = [
        manifest("v1", "Pod", pod, namespace, spec={**template["spec"], "nodeName": node})
        for pod, node in nodes.items()
    ]
    for pod in pods:
        pod["metadata"] |= template["metadata"]
    return [*pods, *between, controller]


def _saved_workloads() -> Iterator[list[Json]]:
    for controller in _saved("Deployment") + _saved("DaemonSet"):
        name = name_of(controller)
        pods = [pod for pod in _saved("Pod") if pod["metadata"]["labels"]["app"] == name]
        containers = [{**each, "image": "none"} for each in pods[0]["spec"]["containers"]]
        controller["spec"]["template"]["spec"]["containers"] = containers
        revision = name_of(pods[0]).split("-")[-2]
        yield _with_pods(controller, {name_of(p): p["spec"]["nodeName"] for p in pods}, revision)
    for budget in _saved("PodDisruptionBudget"):
        yield [budget]


def _autoscaler() -> list[Json]:
    made = deployment("cluster-autoscaler", namespace="kube-system")
    limits = [f"--nodes={it['min']}:{it['max']}:{it['name']}" for it in SNAPSHOT["groups"]]
    made["spec"]["template"]["spec"]["containers"][0] |= {
        "image": "registry.example.com/cluster-autoscaler:v1.31.5",
        "command": ["./cluster-autoscaler", *limits],
    }
    return _with_pods(made, {"cluster-autoscaler-6d8f7c9b5-x2k4q": "system-1"}, "6d8f7c9b5")


def _pending() -> list[Json]:
    """It is too large for a node of the group that it selects."""
    template = pod_template("report", "8", nodeSelector={"eks.amazonaws.com/nodegroup": "worker"})
    spec = {"replicas": 1, "selector": {"matchLabels": {"app": "report"}}, "template": template}
    made = manifest("apps/v1", "StatefulSet", "report", "shop", spec=spec)
    return _with_pods(made, {"report-0": ""})


def status_config_map() -> Json:
    groups = [
        {
            "name": group["name"],
            "health": {
                "status": "Healthy",
                "cloudProviderTarget": len(group["nodes"]),
                "minSize": group["min"],
                "maxSize": group["max"],
            },
        }
        for group in SNAPSHOT["groups"]
    ]
    status = {"autoscalerStatus": "Running", "nodeGroups": groups}
    return config_map("cluster-autoscaler-status", {"status": yaml.safe_dump(status)})


def _has_settled(obj: Json) -> bool:
    """Whether the controllers have caught up with it."""
    kind, status = obj["kind"], obj.get("status", {})
    if kind in ("Pod", "ReplicaSet") and not obj["metadata"].get("ownerReferences"):
        return False
    if kind == "Pod" and not obj["spec"].get("nodeName"):
        return condition_status(obj, "PodScheduled") == "False"
    if kind in ("Pod", "Node"):
        return condition_status(obj, "Ready") == "True"
    if kind == "PodDisruptionBudget":
        return bool(status["currentHealthy"] == status["expectedPods"] == 1)
    if kind == "DaemonSet":
        return bool(status["numberReady"] == len(_saved("Node")))
    counted = "replicas" if kind == "StatefulSet" else "readyReplicas"
    return bool(status.get(counted) == status.get("replicas") == obj["spec"]["replicas"])


class ExampleCluster:
    """`restore` brings it back to the example, and remakes only what differs."""

    def __init__(self, lab: Lab) -> None:
        self.lab = lab
        self._workloads = [*_saved_workloads(), _autoscaler(), _pending()]
        self._made: dict[str, Json] = {}
        lab.apply(
            *(manifest("v1", "Namespace", name) for name in ("edge", "shop", "monitoring")),
            definition("karpenter.sh", "NodePool", "Cluster", "karpenter"),
            definition("karpenter.sh", "NodeClaim", "Cluster", "karpenter"),
            definition("monitoring.coreos.com", "ServiceMonitor"),
            definition("monitoring.coreos.com", "PrometheusRule"),
        )
        self.cluster_api = MachineController(lab, "v1beta2").install()
        for namespace in ("edge", "shop", "monitoring"):
            path = f"/api/v1/namespaces/{namespace}/serviceaccounts/default"
            wait_for(path, lambda: lab.api.get(path))
        self._own = self._others().keys()
        self.restore()

    def restore(self) -> None:
        for key in self._others().keys() - self._own:
            self._delete(key)
        for key in self._list("coordination.k8s.io/v1", "Lease", "kube-system"):
            if "/apiserver-" not in key:
                self._delete(key)
        for namespace in ("default", "edge", "shop", "kube-system"):
            self._delete(f"/api/v1/namespaces/{namespace}/events")
        self.lab.api.create(_path(status_config_map()), status_config_map())
        wait_for("the example cluster", lambda: all([self._mend_nodes(), self._mend_workloads()]))

    def _list(self, version: str, kind: str, namespace: str = "") -> dict[str, Json]:
        head = {"apiVersion": version, "kind": kind}
        items = self.lab.api.items(_path({**head, "metadata": {"namespace": namespace}}))
        return {_key(head | item): head | item for item in items}

    def _others(self) -> dict[str, Json]:
        kinds = [(version, kind) for version, row in _LEFT_BEHIND.items() for kind in row.split()]
        return {key: obj for each in kinds for key, obj in self._list(*each).items()}

    def _delete(self, key: str) -> None:
        try:
            self.lab.api.delete(key, {"gracePeriodSeconds": 0, "propagationPolicy": "Background"})
        except ApiError as error:
            if error.status != 404:  # The garbage collector may have come first.
                raise

    def _mend_nodes(self) -> bool:
        """Returns whether all was well."""
        found = self._list("v1", "Node")
        well = True
        for wanted in _nodes():
            node = found.pop(_key(wanted), None)
            if node is None:
                self.lab.api.create(_path(wanted), wanted)
            elif node["spec"] or node["metadata"].get("annotations", {}).keys() - {_TTL}:
                self.lab.api.request("PUT", _key(wanted), wanted)
            elif _has_settled(node):
                continue
            well = False
        for key in found:
            self._delete(key)
        return well and not found

    def _mend_workloads(self) -> bool:
        """Returns whether all was well. If a lagging controller spoils this, it is done again."""
        found: dict[str, Json] = {}
        for kind, version in _WORKLOADS.items():
            found |= self._list(version, kind)
        changed = [it for it in self._workloads if not all(self._is_in(found, obj) for obj in it)]
        kept = {_key(obj) for it in self._workloads if it not in changed for obj in it}
        if surplus := [key for key in reversed(found) if key not in kept]:
            for key in surplus:
                self._delete(key)
            return False
        for obj in (obj for workload in changed for obj in workload):
            self._made[_key(obj)] = self.lab.api.create(_path(obj), obj)
        return not changed and all(map(_has_settled, found.values()))

    def _is_in(self, found: dict[str, Json], obj: Json) -> bool:
        made, now = self._made.get(_key(obj)), found.get(_key(obj))
        if made is None or now is None or "deletionTimestamp" in now["metadata"]:
            return False
        return (made["metadata"]["uid"], made["spec"]) == (now["metadata"]["uid"], now["spec"])
