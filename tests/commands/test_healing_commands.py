"""What `explain` says of healing, the preview of `drain`, and the command line of `draino`."""

from pathlib import Path

import pytest

from dumps import CREATED, ready_node, running_pod
from program import Program

STORIES = Path(__file__).resolve().parents[3] / "shared" / "cases" / "stories"
HEAL = ("--heal-condition=KernelDeadlock", "--heal-condition=Ready=Unknown,5m")


def three_nodes(cpu, *more):
    """`a` is deadlocked. Each runs one pod of `cpu`."""
    nodes = [ready_node(name) for name in "abc"]
    deadlock = {"type": "KernelDeadlock", "status": "True", "lastTransitionTime": CREATED}
    nodes[0]["status"]["conditions"].append(deadlock)
    return [*nodes, *(running_pod(f"on-{name}", name, cpu=cpu) for name in "abc"), *more]


def text_of(done):
    assert done.returncode == 0, done.stderr
    return " ".join(done.stdout.split())


@pytest.mark.parametrize(
    "cpu, limits, replacement, words",
    [
        ("1", "0:5", "none", "no replacement is bought"),
        ("1", "3:5", "first", "the group web would fall under its minimum"),
        ("3", "0:5", "first", "1 pod has no place on the other nodes"),
        ("3", "3:3", "afterwards", "maximum of 3 nodes), so the node is drained and deleted first"),
    ],
)
def test_explain_says_whether_a_replacement_comes(ebb, save, cpu, limits, replacement, words):
    arguments = ("explain", "-f", save(three_nodes(cpu)), f"--nodes={limits}:web", *HEAL)
    (heal,) = ebb.json(*arguments)["heals"]
    assert (heal["node"], heal["step"], heal["replacement"]) == ("a", "Cordon", replacement)
    assert words.lower() in text_of(ebb(*arguments)).lower()
    assert words.lower() in text_of(ebb(*arguments, "a")).lower()
    assert "Healing" not in text_of(ebb(*arguments, "b"))


def test_explain_names_what_holds_a_heal_and_how_to_turn_healing_on(ebb, save):
    dump = save(three_nodes("1", running_pod("dns", "a", "kube-system")))
    (heal,) = ebb.json("explain", "-f", dump, *HEAL)["heals"]
    assert [(it["reason"], it["pod"]) for it in heal["holds"]] == [
        ("UnmovableKubeSystemPod", "kube-system/dns-1")
    ]
    assert "--heal-condition=KernelDeadlock=True" in text_of(ebb("explain", "-f", dump))


def test_an_anonymised_snapshot_and_the_page_keep_the_heals(ebb, save, tmp_path):
    objects = three_nodes("3")
    objects[0]["status"]["conditions"][-1]["type"] = "AcmeFault"
    objects[0]["spec"]["unschedulable"] = True
    mark = f"by=acme phase=cordoned condition=AcmeFault=True,0s since={CREATED} cordon=own"
    objects[0]["metadata"]["annotations"]["ebb.dev/heal"] = mark
    flags = ("--heal-condition=AcmeFault", "--heal-name=acme", "--now=2026-01-16T00:00:00Z")
    source = ("-f", save(objects), *flags, "--heal-node-selector=!acme.example/spot")
    saved = tmp_path / "snapshot.json"
    assert ebb("snapshot", "--anonymize", *source, "--out", saved).returncode == 0
    assert "acme" not in saved.read_text().lower()
    assert [it["step"] for it in ebb.json("explain", "-f", saved)["heals"]] == ["Replacing"]
    assert "for its replacement" in ebb("explain", *source, "-o", "html").stdout


@pytest.mark.skipif(not STORIES.exists(), reason="needs ../shared")
@pytest.mark.parametrize(
    "story, want",
    [
        ("unhealthy-node", [("Cordon", "none")]),
        ("unhealthy-node-drained", [("Cordon", "none")]),
        ("unhealthy-node-at-min-size", [("Cordon", "first")]),
        ("all-workers-not-ready", [("Halted", "none")] * 5),
        ("all-workers-not-ready-small", [("Halted", "none")] * 3),
    ],
)
def test_explain_on_the_recorded_sick_clusters(ebb, story, want):
    flags = (STORIES / story / "flags.txt").read_text().split()
    explained = ebb.json("explain", "-f", STORIES / story / "cluster.json", *flags, *HEAL)
    assert [(it["step"], it["replacement"]) for it in explained["heals"]] == want


def test_drain_protects_a_pod_of_any_priority(ebb, save):
    dump = three_nodes("1")
    dump[3]["spec"]["priority"] = -100
    dump[3]["metadata"]["annotations"] = {"cluster-autoscaler.kubernetes.io/safe-to-evict": "false"}
    assert not ebb.json("drain", "a", "-f", save(dump))["drainable"]


def test_drain_previews_a_dump(ebb, save):
    preview = ebb.json("drain", "a", "-f", save(three_nodes("1")))
    assert (preview["drainable"], preview["drained"]) == (True, False)
    assert preview["moves"] == [{"pod": "default/on-a-1", "to": "b"}]

    full = save(three_nodes("3"))
    assert "--allow-pending" in text_of(ebb("drain", "a", "-f", full))
    assert ebb.json("drain", "a", "-f", full, "--allow-pending")["moves"][0]["to"] is None
    assert 'no node "d"' in ebb("drain", "d", "-f", full).stderr


@pytest.mark.parametrize(
    "arguments, cause",
    [
        ([], "at least one condition"),
        (["Ready=Unknown,soon"], "condition Ready=Unknown,soon"),
        (["--node-label=a", "Bad"], "KEY=VALUE"),
        (["--node-label=a=b", "--node-label-expr=true", "Bad"], "not both"),
        (["--node-label-expr=metadata.labels.a matches '('", "Bad"], "regular expression"),
        (["--leader-election-renew-deadline=1m", "Bad"], "shorter"),
    ],
)
def test_draino_refuses_bad_arguments_before_it_connects(ebb, arguments, cause):
    done = ebb("draino", *arguments)
    assert done.returncode == 2 and cause in done.stderr


def test_started_under_drainos_name_it_is_draino(ebb, tmp_path):
    (tmp_path / "draino").symlink_to(ebb.path)
    done = Program(tmp_path / "draino", tmp_path)("--dry-run")
    assert done.returncode == 2 and "at least one condition" in done.stderr


def test_run_without_a_provider_needs_a_condition(ebb):
    done = ebb("run", "--cloud-provider=none")
    assert done.returncode == 2 and "--heal-condition" in done.stderr
