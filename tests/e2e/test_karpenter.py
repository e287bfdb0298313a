"""Karpenter's objects on a real API server, and `ebb run` beside its nodes."""

from lab_api import wait_for
from objects import definition, kwok_config, kwok_group, manifest, node
from run_helpers import is_marked, workers
from shipped import shipped_kubeconfig

LABELS = {
    "karpenter.sh/nodepool": "general",
    "karpenter.sh/registered": "true",
    "karpenter.sh/initialized": "true",
}


def test_explain_reads_the_pools_and_run_leaves_their_nodes_alone(lab, ebb):
    lab.apply(*(definition("karpenter.sh", kind, "Cluster") for kind in ("NodePool", "NodeClaim")))
    # Even a group of the provider's own does not make the node ebb's.
    lab.apply(*kwok_config(kwok_group("workers")), node("theirs", "workers", labels=LABELS))
    lab.apply(node("ours", "workers"))
    status = {"providerID": lab.api.get("/api/v1/nodes/theirs")["spec"]["providerID"]}
    never = {"disruption": {"consolidateAfter": "Never"}}
    pool = manifest("karpenter.sh/v1", "NodePool", "general", spec=never)
    claim = manifest("karpenter.sh/v1", "NodeClaim", "general-1", spec={}, status=status)
    lab.api.create("/apis/karpenter.sh/v1/nodepools", pool)
    lab.api.create("/apis/karpenter.sh/v1/nodeclaims", claim)

    (theirs,) = ebb.json("explain", "theirs", "--kubeconfig", lab.kubeconfig)["nodes"]
    assert (theirs["group"], theirs["reason"]) == ("general", "ConsolidationDisabled")

    run = ebb.run(shipped_kubeconfig(lab, "kwok"))
    wait_for("the other empty node to go", lambda: workers(lab) == ["theirs"])
    assert not is_marked(lab.api.get("/api/v1/nodes/theirs"))
    assert run.stop() == 0 and "forbidden" not in run.log()
