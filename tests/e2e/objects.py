"""Builders of the objects that tests hand to `Lab.apply`."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from typing import Any

from lab_api import Json

GROUP_LABEL = "pool"
KWOK = "cluster-autoscaler.kwok.nodegroup/"
DRA = "resource.k8s.io/v1"


def manifest(api_version: str, kind: str, name: str, namespace: str = "", **rest: Any) -> Json:
    metadata = {"name": name, **({"namespace": namespace} if namespace else {})}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **rest}


def name_of(obj: Json) -> str:
    return str(obj["metadata"]["name"])


def node(
    name: str,
    group: str = "",
    cpu: str = "4",
    memory: str = "16Gi",
    labels: Mapping[str, str] | None = None,
    annotations: Mapping[str, str] | None = None,
    resources: Mapping[str, str] | None = None,
    **spec: Any,
) -> Json:
    """With `group`, a member of that kwok group. `spec` takes `taints`, `providerID` and so on."""
    capacity = {"cpu": cpu, "memory": memory, "pods": "110", **(resources or {})}
    made = manifest(
        "v1", "Node", name, spec=spec, status={"capacity": capacity, "allocatable": capacity}
    )
    metadata = made["metadata"]
    metadata["labels"] = {"kubernetes.io/hostname": name, **(labels or {})}
    metadata["annotations"] = dict(annotations or {})
    if group:
        metadata["labels"][GROUP_LABEL] = group
        metadata["annotations"] |= {"kwok.x-k8s.io/node": "fake", f"{KWOK}name": group}
        spec.setdefault("providerID", f"kwok:{name}")
    return made


def kwok_group(name: str, minimum: int = 0, maximum: int = 10, **fields: Any) -> Json:
    """A group's template, for `kwok_config`. `fields` are those of `node`."""
    template = node(f"{name}-template", name, **fields)
    template["metadata"]["annotations"] |= {
        f"{KWOK}min-count": str(minimum),
        f"{KWOK}max-count": str(maximum),
        f"{KWOK}desired-count": str(minimum),
    }
    return template


def kwok_config(*templates: Json, namespace: str = "kube-system") -> list[Json]:
    """The kwok provider's two ConfigMaps: `lab.apply(*kwok_config(kwok_group("workers")))`."""
    config = {
        "apiVersion": "v1alpha1",
        "readNodesFrom": "configmap",
        "configmap": {"name": "kwok-provider-templates"},
        "nodegroups": {"fromNodeLabelKey": GROUP_LABEL},
        "nodes": {"skipTaint": True},
    }
    listing = {"apiVersion": "v1", "kind": "List", "items": templates}
    return [
        config_map("kwok-provider-config", {"config": json.dumps(config)}, namespace),
        config_map("kwok-provider-templates", {"templates": json.dumps(listing)}, namespace),
    ]


def config_map(name: str, data: Mapping[str, str], namespace: str = "kube-system") -> Json:
    return manifest("v1", "ConfigMap", name, namespace, data=dict(data))


def priorities(*patterns: str) -> Json:
    """The priority expander's ConfigMap. The first pattern wins."""
    text = "".join(f'{100 - rank}: ["{pattern}"]\n' for rank, pattern in enumerate(patterns))
    return config_map("cluster-autoscaler-priority-expander", {"priorities": text})


def pod_template(
    app: str,
    cpu: str = "100m",
    limits: Mapping[str, str] | None = None,
    annotations: Mapping[str, str] | None = None,
    **spec: Any,
) -> Json:
    """Labelled `app`. `limits` is for GPUs; `spec` takes `nodeSelector`, `volumes` and so on."""
    resources = {"requests": {"cpu": cpu}, "limits": dict(limits or {})}
    return {
        "metadata": {"labels": {"app": app}, "annotations": dict(annotations or {})},
        "spec": {"containers": [{"name": "main", "image": "none", "resources": resources}], **spec},
    }


def pod(name: str, namespace: str = "default", **fields: Any) -> Json:
    """A bare pod. `fields` are those of `pod_template`, here and below."""
    template = pod_template(name, **fields)
    made = manifest("v1", "Pod", name, namespace, spec=template["spec"])
    made["metadata"] |= template["metadata"]
    return made


def deployment(name: str, replicas: int = 1, namespace: str = "default", **fields: Any) -> Json:
    made = _controller("Deployment", name, namespace, fields)
    made["spec"]["replicas"] = replicas
    return made


def daemon_set(name: str, namespace: str = "kube-system", **fields: Any) -> Json:
    return _controller("DaemonSet", name, namespace, fields)


def budget(app: str, namespace: str = "default", **spec: Any) -> Json:
    """`budget("web", minAvailable=1)`."""
    spec["selector"] = {"matchLabels": {"app": app}}
    return manifest("policy/v1", "PodDisruptionBudget", app, namespace, spec=spec)


def selectors(*expressions: str) -> list[Json]:
    return [{"cel": {"expression": expression}} for expression in expressions]


def device_class(driver: str, **spec: Any) -> Json:
    """All devices of a driver, under its name."""
    spec["selectors"] = selectors(f"device.driver == '{driver}'")
    return manifest(DRA, "DeviceClass", driver, spec=spec)


def resource_slice(name: str, driver: str, devices: Sequence[Json], **spec: Any) -> Json:
    """A whole pool, unless `spec` has `pool`. `spec` takes `nodeName`, `allNodes` and so on."""
    spec.setdefault("pool", {"name": name, "generation": 1, "resourceSliceCount": 1})
    spec |= {"driver": driver, "devices": list(devices)}
    return manifest(DRA, "ResourceSlice", name, spec=spec)


def claim_template(name: str, devices: Json, namespace: str = "default") -> Json:
    spec = {"spec": {"devices": devices}}
    return manifest(DRA, "ResourceClaimTemplate", name, namespace, spec=spec)


def definition(group: str, kind: str, scope: str = "Namespaced", *categories: str) -> Json:
    """A CustomResourceDefinition at `v1`, whose objects may hold anything."""
    schema = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    version = {"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": schema}}
    names = {"kind": kind, "plural": f"{kind.lower()}s", "categories": categories}
    spec = {"group": group, "scope": scope, "names": names, "versions": [version]}
    name = f"{names['plural']}.{group}"
    return manifest("apiextensions.k8s.io/v1", "CustomResourceDefinition", name, spec=spec)


def rule(group: str, resources: str, verbs: str) -> Json:
    """`rule("apps", "deployments daemonsets", "list watch")`."""
    return {"apiGroups": [group], "resources": resources.split(), "verbs": verbs.split()}


def account(name: str, rules: Sequence[Json], namespace: str = "kube-system") -> list[Json]:
    """A ServiceAccount with these rights everywhere, for `Lab.kubeconfig_of`."""
    rbac = "rbac.authorization.k8s.io"
    role = {"apiGroup": rbac, "kind": "ClusterRole", "name": name}
    subject = {"kind": "ServiceAccount", "name": name, "namespace": namespace}
    return [
        manifest("v1", "ServiceAccount", name, namespace),
        manifest(f"{rbac}/v1", "ClusterRole", name, rules=list(rules)),
        manifest(f"{rbac}/v1", "ClusterRoleBinding", name, roleRef=role, subjects=[subject]),
    ]


def _controller(kind: str, name: str, namespace: str, fields: Json) -> Json:
    spec = {"selector": {"matchLabels": {"app": name}}, "template": pod_template(name, **fields)}
    return manifest("apps/v1", kind, name, namespace, spec=spec)
