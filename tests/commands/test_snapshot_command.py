"""`ebb snapshot`: the same verdicts from one file, and nothing in it that should stay at home."""

import gzip
import json
import re
from pathlib import Path

import pytest

import objects
from dumps import autoscaler, ready_node, running_pod, two_nodes, with_owners

HERE = Path(__file__).parent
EVERY_FIELD = HERE.parent / "ingest" / "testdata" / "every_field.yaml"
CASES = HERE.resolve().parents[2] / "shared" / "cases"


def nameless(answer):
    """Aliases keep the order of names, so nodes can be compared by position."""
    nodes = [node["name"] for node in answer["nodes"]]
    groups = {g["name"]: str([g["min"], g["max"], g["size"], g["floor"]]) for g in answer["groups"]}
    return {
        "now": answer["now"],
        "nodes": [
            (
                node["reason"],
                groups.get(node["group"]),
                node["utilization"],
                [blocker["reason"] for blocker in node["blockers"]],
                [nodes.index(move["to"]) for move in node["moves"]],
            )
            for node in answer["nodes"]
        ],
        "groups": sorted(groups.values()),
        "pending": [
            ([nodes.index(name) for name in pod["fits"]], groups.get(pod["scaleUp"]))
            for pod in answer["pending"]
        ],
    }


def take(ebb, *arguments):
    path = ebb.directory / "snapshot.json"
    done = ebb("snapshot", "--out", path, *arguments)
    assert done.returncode == 0 and "differ" not in done.stderr, done.stderr
    return path


def test_holds_the_flags_groups_and_time(ebb, save):
    flags = ("-f", save(two_nodes()), "--autoscaler-version=1.30", "--nodes=0:4:web", "--complete")
    flags += ("--price=web=0.5", "--now=2026-02-01T00:00:00Z", "--min-replica-count=2")
    before = ebb.json("explain", *flags)
    after = ebb.json("explain", "-f", take(ebb, *flags))
    for field in ("now", "autoscalerVersion", "nodes", "groups", "pending", "missingKinds"):
        assert after[field] == before[field]


def test_a_flag_still_overrides_a_snapshot(ebb, save):
    path = take(ebb, "-f", save(with_owners(two_nodes())), "--complete")
    assert ebb("explain", "idle", "-f", path, "--check").returncode == 1
    lifted = "--skip-nodes-with-system-pods=false"
    assert ebb("explain", "idle", "-f", path, "--check", lifted).returncode == 0


def test_new_limits_keep_the_prices_of_a_snapshot(ebb):
    example = str(HERE.parents[1] / "examples" / "cluster.json")

    def prices(*flags):
        groups = ebb.json("explain", "-f", example, *flags)["groups"]
        return {group["name"]: group.get("price") for group in groups}

    assert prices("--nodes=0:9:worker")["worker"] == 0.38
    assert prices("--nodes=0:9:worker", "--price=worker=2")["worker"] == 2
    assert prices("--node-group-label=kubernetes.io/hostname")["gpu-1"] == 1.2


def test_holds_no_secret_and_no_environment_value(ebb, save):
    node = ready_node("k3s")
    node["metadata"]["annotations"]["k3s.io/node-env"] = '{"K3S_TOKEN": "hunter2"}'
    pod = running_pod("api", "k3s")
    pod["spec"]["containers"][0]["env"] = [{"name": "PASSWORD", "value": "hunter2"}]
    dump = [
        node,
        pod,
        autoscaler("v1.31.0", "--cloud-config=$(TOKEN)", "--kubeconfig=hunter2", TOKEN="hunter2"),
        objects.manifest("v1", "Secret", "login", "default", stringData={"password": "hunter2"}),
        objects.config_map("ebb-provider", {"token": "hunter2"}),
    ]
    assert "hunter2" not in take(ebb, "-f", save(dump), "-f", EVERY_FIELD).read_text()


def test_is_compressed_by_its_name_and_can_go_to_a_pipe(ebb, save, tmp_path):
    dump = save(two_nodes())
    done = ebb("snapshot", "-f", dump, "--out", tmp_path / "s.json.gz")
    assert "2 nodes, 2 pods" in done.stderr
    text = gzip.decompress((tmp_path / "s.json.gz").read_bytes()).decode()
    assert text == ebb("snapshot", "-f", dump, "--out=-").stdout
    assert json.loads(text)["version"] == 1


@pytest.mark.parametrize("out, message", [([], "--out"), (["--out=/no/such/s.json"], "/no/such")])
def test_says_why_it_cannot_write(ebb, save, out, message):
    done = ebb("snapshot", "-f", save(two_nodes()), *out)
    assert done.returncode == 2 and message in done.stderr


def test_version_1_stays_readable(ebb):
    """Users keep these files, so this one is never written again."""
    answer = ebb.json("explain", "-f", HERE / "snapshot-v1.json")
    assert (answer["now"], answer["autoscalerVersion"]) == ("2026-01-15T00:00:00Z", "1.30.2")
    assert [(node["name"], node["reason"]) for node in answer["nodes"]] == [
        ("busy", "NodeGroupMinSizeReached"),
        ("idle", "BlockedByPod"),
    ]
    assert [blocker["reason"] for blocker in answer["nodes"][1]["blockers"]] == ["NotEnoughPdb"]
    assert [(group["max"], group.get("price")) for group in answer["groups"]] == [
        (1, None),
        (5, 0.25),
    ]


@pytest.mark.parametrize(
    "change, message",
    [
        (lambda text: text.replace('"version":1', '"version":2'), "use a newer ebb"),
        (lambda text: text.replace('"version":1', '"version":"1"'), "must be a whole number"),
        (lambda text: text[: text.rindex(",\n")], "cut"),
    ],
)
def test_refuses_a_newer_or_a_cut_snapshot(ebb, change, message):
    done = ebb("explain", "-f-", stdin=change((HERE / "snapshot-v1.json").read_text()))
    assert done.returncode == 2 and message in done.stderr


def private_cluster():
    """Every name has `acme` in it, and each node's verdict rests on some names matching."""
    zone = "topology.kubernetes.io/zone"
    nodes = [ready_node(f"acme-{index}", "acme-pool") for index in range(6)]
    for index, node in enumerate(nodes):
        node["metadata"]["labels"] |= {
            zone: f"acme-zone-{index}",
            "node-role.kubernetes.io/acme": "",
            "acme.io/cores": str(index),
            "acme.io/account": "123456789012",
        }
        node["spec"]["providerID"] = f"aws:///acme/{index}"
        node["status"]["nodeInfo"]["kubeletVersion"] = "v1.31.5-acme"
    nodes[4]["status"]["allocatable"]["acme.io/fpga"] = "1"
    nodes[5]["spec"]["taints"] = [{"key": "acme.io/warm-up", "effect": "NoSchedule"}]
    pods = [running_pod(f"acme-app{index}", f"acme-{index}", "acme") for index in range(5)]
    term = {"matchExpressions": [{"key": "acme.io/cores", "operator": "Gt", "values": ["3"]}]}
    required = {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term]}}
    pods[0]["spec"]["affinity"] = {"nodeAffinity": required}
    pods[1]["spec"]["volumes"] = [{"name": "acme-a", "emptyDir": {}}]
    released = "cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes"
    pods[1]["metadata"]["annotations"] = {released: "acme-b,acme-a", "meta.helm.sh/x": "acme"}
    pods[2]["spec"]["volumes"] = [{"name": "acme", "persistentVolumeClaim": {"claimName": "acme"}}]
    pods[3]["metadata"]["ownerReferences"][0] |= {"apiVersion": "acme.io/v1", "kind": "AcmeSet"}
    pods[4]["spec"]["containers"][0]["resources"]["limits"] = {"acme.io/fpga": "1"}
    pods[4]["spec"]["containers"][0]["resources"]["requests"]["acme.io/fpga"] = "1"
    claim = objects.manifest("v1", "PersistentVolumeClaim", "acme", "acme")
    claim["spec"] = {"volumeName": "acme-pv"}
    claim["metadata"]["annotations"] = {"pv.kubernetes.io/bind-completed": "yes"}
    volume = objects.manifest("v1", "PersistentVolume", "acme-pv", spec={"csi": {"driver": "acme"}})
    volume["metadata"]["labels"] = {zone: "acme-zone-2__acme-zone-3"}
    return [*nodes, *pods, claim, volume, autoscaler("v1.31.0", "--nodes=0:9:acme-pool")]


def test_anonymize_replaces_every_name_and_keeps_every_verdict(ebb, save):
    flags = ("-f", save(private_cluster()), "--startup-taint-prefix=acme.io/warm")
    flags += ("--balancing-label=acme.io/cores", "--gpu-total=acme:0:4", "--gpu-label=acme.io/gpu")
    before = nameless(ebb.json("explain", *flags))
    reasons = [reason for reason, *_ in before["nodes"]]
    assert reasons == ["", "", "", "BlockedByPod", "NoPlaceToMovePods", "NodeStarting"]
    assert (before["nodes"][0][-1], before["nodes"][2][-1]) == ([4], [3])
    path = take(ebb, "--anonymize", *flags)
    assert not re.findall(r"\S{0,30}(?:acme|123456789012)", path.read_text(), re.IGNORECASE)
    assert nameless(ebb.json("explain", "-f", path)) == before


def test_anonymize_leaves_no_name_in_any_field(ebb):
    text = take(ebb, "--anonymize", "-f", EVERY_FIELD).read_text()
    names = "worker shop db blue tenant a100 scratch proxy batch high disk-1 image-1 10.0.0.1 rack"
    names += " nightly legacy agent web Rollout argoproj uid kwok"
    words = set(re.findall(r'(?<=:)"([^"]*)"', text.replace("[", ":").replace('","', '":"')))
    assert [word for word in words for name in names.split() if word.startswith(name)] == [
        "batch/v1"
    ]


def test_anonymize_keeps_the_priority_expanders_choice(ebb, save):
    pools = ("cheap", "dear", "spot")
    nodes = [ready_node(pool, pool) for pool in pools]
    waiting = objects.pod("big", cpu="3")
    unschedulable = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}
    waiting["status"] = {"phase": "Pending", "conditions": [unschedulable]}
    dump = [*nodes, *(running_pod(f"on-{pool}", pool, cpu="3") for pool in pools)]
    priorities = {"priorities": "10: [.*]\n50: ['^de']\n"}
    dump += [waiting, objects.config_map("cluster-autoscaler-priority-expander", priorities)]
    path = take(ebb, "--anonymize", "-f", save(dump), "--expander=priority")
    assert ebb.json("explain", "-f", path)["pending"][0]["scaleUp"] == "group-2"


def test_anonymize_keeps_a_groups_spare_capacity(ebb, save):
    flags = ("-f", save(two_nodes("default")), "--autoscaler-version=ebb")
    floors = [
        ebb.json("explain", "-f", take(ebb, "--anonymize", *flags, *spare))["groups"][1]["floor"]
        for spare in ([], ["--spare-capacity=web:1"])
    ]
    assert floors == [0, 1]


@pytest.mark.parametrize("anonymize", [[], ["--anonymize"]])
def test_keeps_the_uid_that_a_verdict_rests_on(ebb, save, anonymize):
    dump = two_nodes("default")
    dump[1]["metadata"]["annotations"]["ebb.dev/returned-pod"] = dump[3]["metadata"]["uid"] = "u-1"
    path = take(ebb, "-f", save(dump), "--autoscaler-version=ebb", *anonymize)
    (blocker,) = ebb.json("explain", "-f", path)["nodes"][1]["blockers"]
    assert blocker["reason"] == "PodReturnsToNode"


@pytest.mark.skipif(not CASES.is_dir(), reason="needs ../shared")
def test_recorded_cases_keep_their_verdicts(ebb):
    stories = sorted(CASES.glob("stories/*/flags.txt"))
    for flags in stories + sorted(CASES.glob("generated/*/flags.txt"))[::10]:
        (dump,) = flags.parent.glob("cluster.json*")
        arguments = ("-f", dump, "--autoscaler-version=1.31.5", *flags.read_text().split())
        after = ebb.json("explain", "-f", take(ebb, "--anonymize", *arguments))
        assert nameless(after) == nameless(ebb.json("explain", *arguments)), flags.parent.name


def test_anonymize_keeps_that_an_annotation_is_misspelt_but_not_how(ebb, save):
    dump = two_nodes()
    dump[3]["metadata"]["annotations"] = {"acme.example/safe-to-evict": "true"}
    saved = ebb("snapshot", "--anonymize", "-f", save(dump), "--out=-").stdout
    assert "acme" not in saved
    assert "its key is misspelt" in " ".join(ebb("explain", "-f-", stdin=saved).stdout.split())
