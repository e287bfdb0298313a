"""Healing by `ebb run`, `ebb draino` and `ebb drain`."""

import contextlib
import json
import signal
import subprocess
from pathlib import Path

import pytest
import yaml

from grpc_cloud import GrpcCloud
from healing_helpers import (
    HEAL_QUICKLY,
    clear,
    cordoned,
    events_on,
    fill_one_each,
    hosts_of,
    node_named,
    reasons_on,
)
from lab_api import PATIENCE, condition_status, wait_for
from lab_kubelet import node_condition
from objects import (
    account,
    budget,
    daemon_set,
    deployment,
    kwok_config,
    kwok_group,
    name_of,
    node,
    pod,
    rule,
)
from program import SHORT_LEASE
from run_helpers import await_budget, is_marked, workers
from shipped import shipped_kubeconfig

DEADLOCK = "KernelDeadlock"
HEAL = (f"--heal-condition={DEADLOCK}", "--scale-down-unneeded-time=1h", *HEAL_QUICKLY)
LEASES = "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases"
DRAINO_MANIFEST = Path(__file__).resolve().parents[3] / "shared/public/draino/manifest.yml"
# What docs/healing.md says that `ebb draino` needs.
DRAINO_ROLE = [
    rule("", "nodes", "get list watch update"),
    rule("", "nodes/status", "update"),
    rule("", "pods", "get list watch"),
    rule("", "pods/eviction", "create"),
    rule("", "events", "create patch"),
    rule("coordination.k8s.io", "leases", "create get update"),
]


@pytest.fixture
def lab(shared_lab, ebb):
    yield shared_lab
    for running in ebb.started:
        running.kill()
    clear(shared_lab)


def healer(lab, provider="kwok"):
    return shipped_kubeconfig(lab, provider, healConditions=[DEADLOCK])


def kwok_workers(lab, count, minimum=0, maximum=10):
    nodes = [node(f"w{index}", "workers") for index in range(count)]
    lab.apply(*kwok_config(kwok_group("workers", minimum, maximum)), *nodes)


def start_on(lab, host, *objects):
    """Runs these on `host`, which is the only node so far."""
    lab.apply(host, *objects)
    wanted = sum(obj["spec"].get("replicas", 1) for obj in objects if "Budget" not in obj["kind"])
    wait_for("the pods", lambda: [p["status"]["phase"] for p in lab.pods()] == ["Running"] * wanted)


def make_room_for_web(lab):
    lab.apply(node("w1"))
    await_budget(lab, "web", allowing=1)


@contextlib.contextmanager
def waiting_drain(lab, ebb, *flags):
    """`ebb drain w0`, once it waits for a budget that stays spent while w1 is stalled."""
    lab.set_stalled("w1")
    argv = [ebb.path, "drain", "w0", f"--kubeconfig={lab.kubeconfig}", "--yes", *flags]
    with subprocess.Popen(argv, env={}, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert any("Waiting for a disruption budget" in line for line in process.stderr)
            yield process
        finally:
            process.kill()


def start_draino(ebb, kubeconfig, *arguments, env=None):
    return ebb.start("draino", f"--kubeconfig={kubeconfig}", *arguments, env=env, listen="--listen")


def test_a_node_of_a_full_group_at_its_minimum_is_drained_once_its_replacement_is_ready(
    lab, ebb, tmp_path, request
):
    cloud = GrpcCloud(lab, tmp_path, "new")
    request.addfinalizer(cloud.stop)
    pool = cloud.add("workers", minimum=3, target=3)
    cloud.prompt = True
    cloud.settle()
    cloud.start()
    fill_one_each(lab, 3)
    sick, new = "workers-1", "workers-4"
    before = {name_of(found) for found in lab.running("web")}
    lab.set_dead(new)
    config = f"--cloud-config={cloud.config}"
    running = ebb.run(healer(lab, "externalgrpc"), config, *HEAL, provider="externalgrpc")
    lab.set_condition(sick, DEADLOCK, "True")

    wait_for("the replacement to register", lambda: node_named(lab, new))
    decisions = running.metric("ebb_decisions_total")
    for turn in range(1, 5):
        lab.api.patch(f"/api/v1/nodes/{new}", {"metadata": {"labels": {"turn": str(turn)}}})
        wait_for("a decision", lambda: running.metric("ebb_decisions_total") >= decisions + turn)
    assert condition_status(node_named(lab, new), "Ready") != "True"
    assert {name_of(found) for found in lab.running("web")} == before
    assert cordoned(lab) == [sick]
    assert running.metric('ebb_heal_nodes{step="Replacing"}') == 1

    lab.set_dead(new, False)
    wait_for("the sick node to go", lambda: not node_named(lab, sick))
    wait_for("web to run", lambda: hosts_of(lab, "web") == ["workers-2", "workers-3", new])
    assert (pool.target, pool.made) == (3, 4)
    wait_for("the last event", lambda: "DrainSucceeded" in reasons_on(lab, sick, "ebb"))


def test_with_room_to_spare_the_node_is_removed_and_none_is_bought(lab, ebb):
    kwok_workers(lab, 3)
    fill_one_each(lab, 2)
    sick = hosts_of(lab, "web")[0]
    others = [name for name in workers(lab) if name != sick]
    lab.set_condition(sick, DEADLOCK, "True")
    cluster = (f"--kubeconfig={lab.kubeconfig}", "--node-group-label=pool")
    explained = ebb.json("explain", *cluster, *HEAL)
    assert [(h["node"], h["step"], h["replacement"]) for h in explained["heals"]] == [
        (sick, "Cordon", "none")
    ]
    running = ebb.run(healer(lab), *HEAL)
    running.wait_for_log(f"Heal: node {sick} is removed")
    wait_for("web to run", lambda: hosts_of(lab, "web") == others)
    assert workers(lab) == others
    assert "Scale-up" not in running.log()
    assert "no replacement is bought" in running.log()


def test_at_the_maximum_it_deletes_first_and_says_so(lab, ebb):
    kwok_workers(lab, 2, minimum=2, maximum=2)
    fill_one_each(lab, 2)
    running = ebb.run(healer(lab), *HEAL)
    lab.set_condition("w0", DEADLOCK, "True")
    running.wait_for_log("w0 is being drained and deleted before its replacement.*maximum")
    wait_for("a new node", lambda: "w0" not in workers(lab) and len(lab.running("web")) == 2)
    assert len(workers(lab)) == 2


def test_a_dead_nodes_pods_run_again_elsewhere(lab, ebb):
    brief = {"cpu": "1500m", "terminationGracePeriodSeconds": 1}
    database = {**deployment("db", **brief), "kind": "StatefulSet"}
    lab.apply(*kwok_config(kwok_group("workers")))
    start_on(lab, node("dead", "workers"), deployment("web", **brief), database)
    (stateful,) = lab.running("db")
    lab.set_dead("dead")
    lab.apply(node("small", cpu="100m"))
    running = ebb.run(healer(lab), *HEAL, "--heal-condition=Ready=Unknown")

    wait_for("web elsewhere", lambda: hosts_of(lab, "web") not in ([], ["dead"]))
    kept = [found["metadata"]["uid"] for found in lab.pods("app=db")]
    assert kept == [stateful["metadata"]["uid"]] or not node_named(lab, "dead")
    running.wait_for_log("dead has no machine any more.*default/db-0")
    wait_for("db beside web", lambda: hosts_of(lab, "db") == hosts_of(lab, "web") == workers(lab))


def test_with_the_condition_on_every_worker_the_breaker_holds_and_names_its_limit(lab, ebb):
    kwok_workers(lab, 4)
    # The condition comes of age on all at once, or it would rightly cordon the first sick node.
    running = ebb.run(healer(lab), f"--heal-condition={DEADLOCK}=True,6s", *HEAL[1:])
    running.wait_for_log("Node w0 can go")
    names, sick = workers(lab), {"conditions": [node_condition(DEADLOCK, "True", DEADLOCK)]}
    for name in names:
        lab.api.patch(f"/api/v1/nodes/{name}/status", {"status": sick})
    line = running.wait_for_log("4 of 4 nodes look sick")
    assert "--heal-breaker-count=1 and --heal-breaker-share=1/3" in line

    def status():
        return lab.api.get("/api/v1/namespaces/kube-system/configmaps/cluster-autoscaler-status")

    wait_for("the status", lambda: "4 of 4 nodes look sick" in status()["data"].get("status", ""))
    wait_for("the event", lambda: reasons_on(lab, "w0", "ebb") == ["HealingHalted"])
    wait_for("the soft taints to go", lambda: not any(map(is_marked, lab.nodes())))
    assert running.metric("ebb_heal_breaker_tripped") == 1
    assert len(workers(lab)) == 4

    for name in ("w1", "w2", "w3"):
        lab.set_condition(name, DEADLOCK, "False")
    running.wait_for_log("Heal: node w0 is removed")


def test_with_every_worker_dead_a_rescue_brings_pods_back_and_deletes_no_node(lab, ebb):
    kwok_workers(lab, 4)
    fill_one_each(lab, 4)
    dead = workers(lab)
    lab.apply(node("master", cpu="1", labels={"node-role.kubernetes.io/control-plane": ""}))
    for name in dead:
        lab.set_dead(name)
    flags = ("--heal-condition=Ready=Unknown", "--heal-rescue-nodes=2", "--heal-drain-buffer=1s")
    wait_for("the workers to be silent", lambda: not lab.running("web"))
    running = ebb.run(healer(lab), *HEAL, *flags, "--heal-max-parallel-per-group=2")
    running.wait_for_log("4 of 4 nodes look sick.*--heal-breaker-share")
    wait_for("two pods to come back", lambda: len(lab.running("web")) == 2)
    assert workers(lab) == sorted(dead + hosts_of(lab, "web"))
    assert "is not drained" not in running.log()


@pytest.mark.parametrize("command", ["run", "draino"])
def test_of_two_replicas_one_drains_each_node_once_although_the_leader_is_killed(lab, ebb, command):
    lab.apply(*kwok_config(kwok_group("workers")), *account("draino", DRAINO_ROLE))
    start_on(lab, node("w0", "workers"), deployment("web", 3), budget("web", maxUnavailable=1))
    # No pod starts on the other nodes, so the budget stays spent until the test says so.
    others = [f"w{index}" for index in range(1, 6)]
    lab.apply(*(node(name, "workers") for name in others))
    for name in others:
        lab.set_stalled(name)
    for name in ("w0", "w1"):
        lab.set_condition(name, DEADLOCK, "True")

    def start():
        if command == "run":
            return ebb.run(healer(lab), *HEAL, *SHORT_LEASE, "--heal-drain-buffer=1s")
        election = [flag.replace("-elect-", "-election-") for flag in SHORT_LEASE]
        quick = (*HEAL_QUICKLY, "--drain-buffer=1s", "--heal-max-parallel=1")
        return start_draino(ebb, lab.kubeconfig_of("draino"), *quick, *election, DEADLOCK)

    leader = start()
    leader.wait_for_log("Leading")
    standby = start()
    standby.wait_for_log("Standing by")
    leader.wait_for_log("Evicted pod")
    leader.wait_for_log("Heal: node w0 waits for a disruption budget")
    component = "ebb" if command == "run" else "draino"
    wait_for("its event", lambda: "DrainStarting" in reasons_on(lab, "w0", component))
    wait_for("w1's event", lambda: "CordonSucceeded" in reasons_on(lab, "w1", component))
    leader.kill()
    # The server may still be retrying one of its evictions. If the budget had room by then, that
    # would spend it for two minutes and delete no pod.
    standby.wait_for_log("Leading")
    lab.revive_all()

    for name in ("w0", "w1"):
        wait_for(f"{name} drained", lambda: "DrainSucceeded" in reasons_on(lab, name, component))
        reasons = reasons_on(lab, name, component)
        assert [reasons.count(it) for it in ("CordonSucceeded", "DrainStarting")] == [1, 1]
        assert "DrainFailed" not in reasons
    wait_for("web to run", lambda: len(lab.running("web")) == 3)
    assert (leader.log() + standby.log()).count("Evicted pod") == 3
    assert cordoned(lab) == ([] if command == "run" else ["w0", "w1"])


def test_beside_another_autoscaler_it_only_cordons_and_drains_on_a_lease_of_its_own(lab, ebb):
    start_on(lab, node("w0"), deployment("web", 2, cpu="1500m"))
    candidate = {"key": "DeletionCandidateOfClusterAutoscaler", "effect": "PreferNoSchedule"}
    lab.apply(node("w1", cpu="2", taints=[candidate]))
    running = ebb.run(healer(lab, "none"), *HEAL, provider="none")
    lab.set_condition("w0", DEADLOCK, "True")
    running.wait_for_log("Heal: node w0 is drained$")
    wait_for("one pod to move", lambda: hosts_of(lab, "web") == ["w1"])
    assert cordoned(lab) == ["w0"]
    assert candidate in node_named(lab, "w1")["spec"]["taints"]
    leases = {name_of(lease) for lease in lab.api.items(LEASES)}
    assert "ebb-heal" in leases and "cluster-autoscaler" not in leases
    assert "cluster_autoscaler_" not in running.get("/metrics")[1]

    lab.set_condition("w0", DEADLOCK, "False")
    wait_for("the cordon to be lifted", lambda: not is_marked(node_named(lab, "w0")))


@pytest.mark.skipif(not DRAINO_MANIFEST.exists(), reason="needs ../shared")
def test_the_arguments_of_drainos_manifest_work_unchanged_under_its_role(lab, ebb):
    *rights, workload = yaml.safe_load_all(DRAINO_MANIFEST.read_text())
    lab.apply(*rights)
    start_on(lab, node("chosen", labels={"draino-enabled": "true"}), deployment("web"))
    lab.apply(node("other"))
    arguments = workload["spec"]["template"]["spec"]["containers"][0]["command"][1:]
    running = start_draino(ebb, lab.kubeconfig_of("draino"), *arguments)
    lab.set_condition("other", "BadCondition", "True")
    lab.set_condition("chosen", "ReallyBadCondition", "True")
    wait_for("the events", lambda: "DrainSucceeded" in reasons_on(lab, "chosen", "draino"))
    assert reasons_on(lab, "other", "draino") == []
    assert cordoned(lab) == [] and hosts_of(lab, "web") == ["chosen"]
    assert running.get("/healthz")[0] == 200
    assert "forbidden" not in running.log()


def test_draino_keeps_its_events_condition_and_metrics_and_fails_a_partial_drain(lab, ebb):
    lab.apply(*account("draino", DRAINO_ROLE))
    kept = deployment("kept", annotations={"example.com/keep": "yes"})
    agent = daemon_set("agent", "default")
    start_on(lab, node("w0", labels={"zone": "a"}), deployment("web"), kept, agent)
    lab.apply(node("w1"))
    running = start_draino(
        ebb,
        lab.kubeconfig_of("draino"),
        *HEAL_QUICKLY,
        "--drain-buffer=1s",
        "--no-skip-drain",
        "--node-label-expr=metadata.labels.zone in ['a', 'b']",
        f"{DEADLOCK}=True,1s",
        env={"DRAINO_PROTECTED_POD_ANNOTATION": "example.com/keep", "DRAINO_SKIP_DRAIN": "true"},
    )

    def scheduled():
        conditions = node_named(lab, "w0")["status"]["conditions"]
        return next((it for it in conditions if it["type"] == "DrainScheduled"), {"message": ""})

    lab.set_condition("w0", DEADLOCK, "True")
    wait_for("the drain to fail", lambda: " | Failed: " in scheduled()["message"])
    assert (scheduled()["status"], scheduled()["reason"]) == ("False", "Draino")
    assert hosts_of(lab, "kept") == ["w0"] and "w0" in hosts_of(lab, "agent")
    wait_for("web to move", lambda: hosts_of(lab, "web") == ["w1"])
    annotations = node_named(lab, "w0")["metadata"]["annotations"]
    assert annotations["draino.planet.com/conditions"] == f"{DEADLOCK}=True,1s"

    lab.scale("kept", 0)
    wait_for("kept to go", lambda: not lab.pods("app=kept"))
    lab.kubectl("annotate", "node", "w0", "draino/drain-retry=true")
    wait_for("the retry", lambda: " | Completed: " in scheduled()["message"])
    lab.set_condition("w0", DEADLOCK, "False")
    wait_for("the last event", lambda: "UncordonSucceeded" in reasons_on(lab, "w0", "draino"))
    assert cordoned(lab) == []
    assert sorted(reasons_on(lab, "w0", "draino")) == sorted(
        "CordonStarting CordonSucceeded DrainScheduled DrainStarting DrainFailed DrainStarting "
        "DrainSucceeded UncordonStarting UncordonSucceeded".split()
    )
    (failure,) = [it for it in events_on(lab, "w0") if it["reason"] == "DrainFailed"]
    assert "default/kept-" in failure["message"]
    assert (failure["type"], failure["involvedObject"]["uid"]) == ("Warning", "w0")
    for name in ("cordoned", "uncordoned", "drain_scheduled", "drained"):
        assert running.metric(f'draino_{name}_nodes_total{{result="succeeded"}}') == 1
    assert running.metric('draino_drained_nodes_total{result="failed"}') == 1
    assert all(json.loads(line) for line in running.log().splitlines())


def test_drain_shows_where_pods_go_asks_and_keeps_to_budgets(lab, ebb):
    start_on(lab, node("w0"), deployment("web", 3), budget("web", maxUnavailable=1), pod("bare"))
    make_room_for_web(lab)
    drain = ("drain", "w0", f"--kubeconfig={lab.kubeconfig}")

    held = ebb(*drain, "--yes")
    assert held.returncode == 3 and "--evict=unreplicated" in held.stdout
    unasked = ebb(*drain, "--evict=unreplicated")
    assert unasked.returncode == 2 and "--yes" in unasked.stderr
    assert unasked.stdout.count(" w1\n") == 3
    assert cordoned(lab) == []

    with waiting_drain(lab, ebb, "--evict=unreplicated") as process:
        wait_for("one eviction", lambda: hosts_of(lab, "web") == ["w0"] * 2)
        lab.set_stalled("w1", False)
        progress = process.stderr.read()
        assert process.wait(PATIENCE) == 0 and "(4 of 4)" in progress, progress
    assert cordoned(lab) == ["w0"]
    wait_for("web to run", lambda: hosts_of(lab, "web") == ["w1"] * 3)


def test_a_drain_that_fails_lifts_its_own_cordon(lab, ebb):
    start_on(lab, node("w0"), deployment("web", 2), budget("web", maxUnavailable=1))
    make_room_for_web(lab)
    lab.set_stalled("w1")
    done = ebb("drain", "w0", f"--kubeconfig={lab.kubeconfig}", "-y", "--max-pod-eviction-time=3s")
    assert done.returncode == 3 and "w0 is not drained" in done.stderr
    assert cordoned(lab) == [] and "w0" in hosts_of(lab, "web")


def test_a_drain_that_leaves_a_pod_terminating_lifts_its_own_cordon(lab, ebb):
    start_on(lab, node("w0"), pod("bare", terminationGracePeriodSeconds=1))
    path = "/api/v1/namespaces/default/pods/bare"
    lab.api.merge(path, {"metadata": {"finalizers": ["example.com/hold"]}})
    flags = ("-y", "--evict=unreplicated", "--allow-pending", f"--kubeconfig={lab.kubeconfig}")
    done = ebb("drain", "w0", *flags)
    lab.api.merge(path, {"metadata": {"finalizers": None}})
    assert done.returncode == 3 and "bare" in done.stderr, done.stderr
    assert cordoned(lab) == []


def test_a_drain_that_is_interrupted_lifts_its_own_cordon(lab, ebb):
    start_on(lab, node("w0"), deployment("web", 2), budget("web", maxUnavailable=1))
    make_room_for_web(lab)
    with waiting_drain(lab, ebb) as process:
        process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE) == 3
    assert cordoned(lab) == []
