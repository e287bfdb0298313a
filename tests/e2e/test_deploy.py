"""The chart and the plain manifests, against a real API server."""

import json
import os
import subprocess
from pathlib import Path

import pytest
import yaml

from lab_api import LabError, condition_status, find_binary, wait_for
from objects import deployment, kwok_config, kwok_group, manifest, name_of, node
from required import require
from run_helpers import workers
from shipped import DEPLOY, pod_spec, rendered, shipped_kubeconfig

VARIANTS = {
    "default": {},
    "dry-run": {"provider": "kwok", "dryRun": True},
    "serve": {"mode": "serve", "serve": {"events": True}, "dashboard": {"enabled": True}},
    "everything": {
        "provider": "externalgrpc",
        "externalgrpc": {"address": "127.0.0.1:1", "tlsSecret": "tls"},
        "healConditions": ["KernelDeadlock"],
        "args": ["--expander=priority,least-waste"],
        "podAnnotations": {"a": "b"},
        "extraVolumes": [{"name": "more", "secret": {"secretName": "more"}}],
        "extraVolumeMounts": [{"name": "more", "mountPath": "/more"}],
    },
    "azure": {
        "cloudProvider": "azure",
        "autoDiscovery": {"clusterName": "prod"},
        "azureUseWorkloadIdentityExtension": True,
        "azureClientID": "client",
        "azureResourceGroup": "nodes",
        "extraArgs": {"expander": "priority"},
        "expanderPriorities": {"10": [".*"]},
        "extraEnvSecrets": {"A": {"name": "more", "key": "a"}},
        "extraVolumeSecrets": {"more": {"name": "more", "mountPath": "/more"}},
    },
}


def as_list(objects):
    return json.dumps({"apiVersion": "v1", "kind": "List", "items": objects})


def test_plain_manifests_are_what_the_chart_renders(tmp_path):
    require("helm")
    path = f"{Path(find_binary('helm')).parent}:{os.environ['PATH']}"
    subprocess.run([DEPLOY / "render-manifests.sh", tmp_path], env={"PATH": path}, check=True)
    assert {p.name: p.read_text() for p in (DEPLOY / "manifests").iterdir()} == {
        p.name: p.read_text() for p in tmp_path.iterdir()
    }, "run deploy/render-manifests.sh"


@pytest.mark.parametrize("values", [{"provider": "aws"}, {"provider": "externalgrpc"}])
def test_values_that_cannot_work_are_refused(values):
    with pytest.raises(LabError, match="provider"):
        rendered(**values)


def test_an_unknown_value_is_refused_at_every_depth():
    defaults = yaml.safe_load((DEPLOY / "chart" / "values.yaml").read_text())
    free_form = {"podAnnotations", "podLabels", "nodeSelector", "extraArgs", "extraEnv"}
    free_form |= {"extraEnvSecrets", "extraEnvConfigMaps", "extraVolumeSecrets"}
    maps = {key for key, value in defaults.items() if isinstance(value, dict)} - free_form
    wrong = {"dryrun": True}
    lists = [{key: [wrong]} for key in ("env", "tolerations", "imagePullSecrets")]
    for values in [wrong, *({key: wrong} for key in maps), *lists]:
        with pytest.raises(LabError, match="dryrun"):
            rendered(**values)


@pytest.mark.parametrize("name", VARIANTS)
def test_the_chart_passes_ebbs_own_lint(ebb, name):
    done = ebb("lint", "-", stdin=as_list(rendered(hooks=True, **VARIANTS[name])))
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_dry_run_may_write_nothing():
    roles = [o for o in rendered(dryRun=True, healConditions=["X"]) if "rules" in o]
    verbs = {verb for role in roles for rule in role["rules"] for verb in rule["verbs"]}
    assert verbs == {"get", "list", "watch"}


@pytest.mark.parametrize("name", VARIANTS)
def test_the_chart_passes_a_server_side_dry_run_as_a_restricted_pod(shared_lab, name):
    namespace = manifest("v1", "Namespace", "strict")
    namespace["metadata"]["labels"] = {"pod-security.kubernetes.io/warn": "restricted"}
    shared_lab.apply(namespace)
    objects = rendered(namespace="strict", hooks=True, **VARIANTS[name])
    done = shared_lab.kubectl(
        "apply", "--dry-run=server", "--warnings-as-errors", "-f", "-", stdin=as_list(objects)
    )
    assert done.count("(server dry run)") == len(objects)


@pytest.mark.parametrize("path", sorted((DEPLOY / "manifests").iterdir()), ids=lambda p: p.stem)
def test_plain_manifests_pass_a_server_side_dry_run(shared_lab, path):
    assert "deployment.apps/ebb" in shared_lab.kubectl("apply", "--dry-run=server", "-f", str(path))


def test_the_charts_arguments_and_rights_take_a_group_up_and_back_to_zero(shared_lab, ebb):
    lab = shared_lab
    lab.apply(*kwok_config(kwok_group("workers", 0, 3)), deployment("web"))
    (container,) = pod_spec(rendered(provider="kwok"))["containers"]
    arguments = [word for word in container["args"] if not word.startswith("--address")]
    running = ebb.run(shipped_kubeconfig(lab), *arguments)
    wait_for("web to run", lambda: lab.running("web") or None)
    for probe in ("livenessProbe", "readinessProbe"):
        wait_for(probe, lambda: running.get(container[probe]["httpGet"]["path"])[0] == 200)
    lab.scale("web", 0)
    wait_for("no node", lambda: not lab.nodes() or None)
    assert running.stop() == 0
    assert "forbidden" not in running.log().lower()


def test_the_installed_chart_shrinks_to_the_last_node_that_it_can_run_on(lab, ebb):
    linux = {"labels": {"kubernetes.io/os": "linux"}}
    lab.apply(*kwok_config(kwok_group("workers", **linux)), node("not-for-ebb"))
    lab.apply(*(node(name, "workers", **linux) for name in "abc"))
    lab.apply(*rendered(provider="kwok"))

    def replicas():
        return [pod for pod in lab.pods() if condition_status(pod, "Ready") == "True"]

    own, _ = wait_for("two replicas", lambda: len(found := replicas()) == 2 and found)
    running = ebb.run(lab.kubeconfig_of("ebb"), env={"POD_NAME": name_of(own)})
    (last,) = wait_for("one node", lambda: len(found := workers(lab)) == 1 and found)
    running.wait_for_log(f"Node {last} stays: .*kube-system/ebb")
    wait_for("both replicas", lambda: len(replicas()) == 2)
    assert workers(lab) == [last]
