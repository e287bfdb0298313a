"""The manual's examples that need a cluster. Each starts from the example cluster."""

import contextlib
import socket
import subprocess

import pytest

from example_cluster import ExampleCluster
from grpc_cloud import GrpcCloud
from lab_api import wait_for
from manual import Command, Example, block, examples
from manual_shell import Shell, keeps_running, needs_cluster, to_run
from objects import deployment, manifest, name_of, node, pod
from run_helpers import is_marked, status_of
from shipped import shipped_kubeconfig

# The blocks of these pages are the steps of one task, so each builds on the last.
IN_STEPS = ("migrating.md",)
CAPI_LIMIT = "cluster.x-k8s.io/cluster-api-autoscaler-node-group-m"
# What commands that contain these words print, beyond what their page shows.
EVIDENCE = {
    "ebb explain": ("kube-system/metrics-server", "holds gpu-1"),
    "ebb explain shop/report-0": ("is Pending", "too large"),
    "ebb logs autoscaler.log status.yaml": ("shop/billing", "worker-7", "gpu"),
    "ebb explain --heal-condition=KernelDeadlock": ("sick-1", "KernelDeadlock"),
    "ebb fix --chart ./shop --values prod.yaml": ("maxUnavailable", "render"),
}


def stories():
    live = [example for example in examples() if needs_cluster(example)]
    for page in IN_STEPS:
        steps = [example for example in live if example.page == page and not example.in_prose]
        yield Example(page, tuple(command for step in steps for command in step.commands))
    yield from (example for example in live if example.in_prose or example.page not in IN_STEPS)


@pytest.fixture(scope="module")
def loaded(shared_lab):
    return ExampleCluster(shared_lab)


@pytest.fixture
def cluster(loaded):
    loaded.restore()
    return loaded


@pytest.fixture
def shell(cluster, sealed, tmp_path):
    return Shell(sealed, tmp_path, cluster.lab.kubeconfig)


@pytest.fixture
def stack():
    with contextlib.ExitStack() as entered:
        yield entered


def node_named(lab, name):
    return lab.api.get(f"/api/v1/nodes/{name}")


def marked(lab):
    return [name_of(found) for found in lab.nodes() if is_marked(found)]


def await_deployment(lab, call):
    """A person takes longer to type the next command than the controllers take to start a pod."""
    name = next(word for word in call.operands if word.startswith("deploy")).partition("/")[2]
    path = f"/apis/apps/v1/namespaces/{call.value('-n')}/deployments/{name}"

    def runs():
        found = lab.api.get(path)
        seen = found["status"].get("observedGeneration") == found["metadata"]["generation"]
        return seen and found["status"].get("readyReplicas")

    wait_for(f"{name} to run", runs)


def add_sick_node(lab, name, condition):
    lab.apply(node(name, labels={"draino-enabled": "true"}))
    lab.set_condition(name, condition, "True")


def add_kwok(lab):
    lab.kubectl("apply", "-f", "-", stdin=block("providers.md", "yaml", "kwok-provider-config"))


def add_karpenter(lab):
    labels = {f"karpenter.sh/{key}": "true" for key in ("registered", "initialized")}
    labels["karpenter.sh/nodepool"] = "default"
    machine = {"providerID": "test://default-1"}
    never = {"disruption": {"consolidateAfter": "Never"}}
    pool = manifest("karpenter.sh/v1", "NodePool", "default", spec=never)
    claim = manifest("karpenter.sh/v1", "NodeClaim", "default-1", spec={}, status=machine)
    lab.apply(node("default-1", labels=labels, **machine), pool, claim)


def start_provider(lab, config):
    cloud = GrpcCloud(lab, config.parent, "new")
    # Where there is IPv6, gRPC dials 127.0.0.1 as ::ffff:127.0.0.1, which the guard refuses.
    with contextlib.suppress(OSError), socket.create_server(("::1", 0), family=socket.AF_INET6):
        cloud.host = "[::1]"
    cloud.config, cloud.prompt = config, True
    cloud.configure()
    cloud.add("workers")
    cloud.start()
    return cloud


def set_the_scene(example, cluster, shell, stack):
    """Adds what the page around an example says that the reader has."""
    lab, text = cluster.lab, example.text
    if example.page == "karpenter.md" or any(x in text for x in ("karpenter", "nodec", "nodep")):
        add_karpenter(lab)
    if "explain --heal-condition=KernelDeadlock" in text:
        add_sick_node(lab, "sick-1", "KernelDeadlock")
    if "provider=kwok" in text:
        add_kwok(lab)
    if "provider=clusterapi" in text:
        cluster.cluster_api.add("gpu")
        if "annotate machinedeployment" in text:
            limits = (f"{CAPI_LIMIT}in-size-", f"{CAPI_LIMIT}ax-size-")
            lab.kubectl("annotate", "machinedeployment", "gpu", *limits)
        stack.enter_context(cluster.cluster_api.running())
    if "provider=externalgrpc" in text:
        stack.callback(start_provider(lab, shell.folder / "grpc.yaml").stop)
    if "serviceAccount.name=cluster-autoscaler" in text:
        lab.apply(manifest("v1", "ServiceAccount", "cluster-autoscaler", "kube-system"))
    if "--chart ./shop" in text:
        shell.run(Command("set-up", "helm install shop ./shop --values prod.yaml --wait"))
        budget = "/apis/policy/v1/namespaces/default/poddisruptionbudgets/shop-budget"
        wait_for("its budget", lambda: lab.api.get(budget)["status"]["currentHealthy"])
    if "--undo fix" in text and "--apply" not in text:
        shell.run(Command("set-up", "ebb fix gpu --apply --out fix"))
    if "drain worker-1" in text:
        lab.api.delete("/apis/policy/v1/namespaces/shop/poddisruptionbudgets/billing")
    if "ebb.dev/closed-" in text:
        lab.kubectl("taint", "nodes", "--all", "ebb.dev/closed:NoSchedule")


def see_it_work(command, lab, shell):
    """Gives a command that keeps running some work, and stops it once that is done."""
    (call,) = command.calls
    name = f"job-{len(shell.ebb.started)}"
    group = "gpu" if call.value("--cloud-provider") == "clusterapi" else "workers"
    heals = call.verb == "draino" or call.value("--cloud-provider") == "none"
    if heals:
        add_sick_node(lab, name, call.value("--heal-condition") or call.operands[1])
    elif call.verb == "run":
        waiting = pod(name, cpu="3", nodeSelector={"pool": group})
        lab.api.create("/api/v1/namespaces/default/pods", waiting)
    before = len(lab.nodes()), marked(lab)
    running = shell.start(command)
    if call.has("--dry-run"):
        running.wait_for_log(name if heals else f"(?i)would.*{group}")
        assert (len(lab.nodes()), marked(lab)) == before
    elif heals:
        wait_for("a cordon", lambda: node_named(lab, name)["spec"].get("unschedulable"))
    elif call.verb == "run":
        wait_for("a new node to take the pod", lambda: lab.running(name))
    assert running.stop() == 0, command.place


@pytest.mark.parametrize("example", stories(), ids=str)
def test_an_example_works_on_the_example_cluster(example, cluster, shell, stack):
    lab = cluster.lab
    shell.prepare(example)
    set_the_scene(example, cluster, shell, stack)
    for command in to_run(example):
        if keeps_running(command):
            see_it_work(command, lab, shell)
            continue
        call = command.calls[-1]
        if call.program == "kubectl" and call.verb in ("logs", "port-forward", "rollout"):
            await_deployment(lab, call)
        printed = " ".join(shell.run(command).split())
        for words in EVIDENCE.get(command.text.removeprefix("kubectl "), ()):
            assert words in printed, f"{command.place}: {printed}"
        if call.verb == "drain" and not call.has("--dry-run"):
            assert node_named(lab, call.operands[1])["spec"]["unschedulable"]
        if call.has("--apply"):
            assert "holds worker-1" not in shell.run(Command("check", "ebb explain"))
        if call.has("--repo"):
            assert subprocess.run(["git", "diff", "--quiet"], cwd=shell.folder).returncode == 1


def test_the_kwok_and_priority_examples_scale_and_report(cluster, shell, ebb):
    lab = cluster.lab
    add_kwok(lab)
    lab.kubectl("apply", "-f", "-", stdin=block("running.md", "yaml", "priorities"))
    lab.apply(deployment("job", nodeSelector={"pool": "workers"}))
    expander = "--expander=priority"
    run = ebb.run(shipped_kubeconfig(lab, release="example", args=[expander]), expander)
    wait_for("the job to run", lambda: lab.running("job"))
    assert "expander" not in run.log()

    def printed(containing):
        return shell.run(Command("observability.md", block("observability.md", "sh", containing)))

    wait_for("an event", lambda: "job" in printed("events"))
    wait_for("the status", lambda: "workers" in str(status_of(lab).get("nodeGroups")))
    assert "name: workers" in printed("jsonpath")
