"""`--steer=hard` with the real scheduler: a pod gets its node, and every way out reopens."""

import json
import shlex

import pytest

from lab_api import LabError, wait_for
from manual import block
from objects import deployment, kwok_config, kwok_group, name_of, node, pod
from relay import Relay
from run_helpers import workers
from shipped import pod_spec, rendered, shipped_kubeconfig

HARD = ("--consolidation=cost", "--steer=hard")
BOTH = ["full", "light"]


def tainted(lab, key="ebb.dev/closed"):
    found = [it for it in lab.nodes() if key in json.dumps(it["spec"].get("taints", []))]
    return sorted(map(name_of, found))


def close_two_nodes(lab, ebb, login, *flags):
    """Bare pods hold both, and fill more of `full`."""
    lab.apply(*kwok_config(kwok_group("workers")), *(node(name, "workers") for name in BOTH))
    lab.apply(pod("a", cpu="2", nodeName="full"), pod("b", cpu="500m", nodeName="light"))
    running = ebb.run(login, *HARD, *flags)
    wait_for("both nodes to be closed", lambda: tainted(lab) == BOTH)
    return running


def test_a_pod_goes_to_the_fullest_node_and_a_stop_opens_them_all(lab, ebb):
    running = close_two_nodes(lab, ebb, shipped_kubeconfig(lab))
    lab.apply(deployment("web", cpu="1"))
    (web,) = wait_for("web to run", lambda: lab.running("web"))
    assert web["spec"]["nodeName"] == "full"
    wait_for("its node to be closed again", lambda: tainted(lab) == BOTH)
    wait_for("the gauge", lambda: running.metric('ebb_steered_nodes{state="closed"}') == 2)
    assert running.metric('ebb_steering_changes_total{change="opened"}') >= 1
    assert "Steering: node" not in running.log()

    assert running.stop() == 0
    assert (tainted(lab), workers(lab)) == ([], BOTH)


def test_after_a_kill_its_own_pod_has_a_node_and_a_replica_without_steering_reopens(lab, ebb):
    login = shipped_kubeconfig(lab)
    close_two_nodes(lab, ebb, login, "--leader-elect=false").kill()
    lab.apply(deployment("web"), pod("ebb", tolerations=pod_spec(rendered())["tolerations"]))
    wait_for("a pod like ebb's own to run", lambda: lab.running("ebb"))
    assert lab.running("web") == []
    ebb.run(login)
    wait_for("web to run", lambda: lab.running("web"))
    wait_for("the taints to go", lambda: tainted(lab, "ebb.dev/") == [])


def test_a_leader_that_cannot_renew_its_lease_opens_them_all_first(lab, ebb):
    relay = Relay(lab, shipped_kubeconfig(lab))
    try:
        # Ten seconds are left for the writes.
        lease = ("--leader-elect-lease-duration=30s", "--leader-elect-renew-deadline=22s")
        running = close_two_nodes(lab, ebb, relay.kubeconfig, *lease)
        relay.cuts = lambda request: "/leases/" in request.path
        wait_for("every node to be open", lambda: tainted(lab) == [])
        running.wait_for_log("the Lease may be lost")
        running.kill()
    finally:
        relay.close()


def test_the_manuals_command_opens_every_node(lab):
    closed = [{"key": "ebb.dev/closed", "effect": "NoSchedule"}]
    lab.apply(node("a", taints=closed), node("b"), node("c", taints=closed))
    command = block("steering.md", "sh", "kubectl taint").removeprefix("kubectl ")
    with pytest.raises(LabError, match="not found"):
        lab.kubectl(*shlex.split(command))
    assert tainted(lab) == []
