"""`ebb explain` with few or no flags on the recorded stories and other projects' dumps."""

import json
import re
import shutil
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[3] / "shared"
STORIES = SHARED / "cases" / "stories"
pytestmark = pytest.mark.skipif(not SHARED.is_dir(), reason="needs ../shared")


def first_cause(done):
    assert done.returncode == 0, done.stderr
    return " ".join(done.stdout.split("\n1. ")[1].split("\n\n")[0].split())


def test_every_public_file_and_folder_is_read(ebb):
    public = SHARED / "public"
    # The clouds' API recordings and prices are no Kubernetes objects.
    folders = [path for path in public.iterdir() if path.is_dir() and path.name != "clouds"]
    files = [path for folder in folders for path in folder.iterdir()]
    for path in [*folders, *(it for it in files if it.suffix in (".json", ".yaml", ".yml"))]:
        assert ebb.json("explain", "-f", path)["kind"] == "Explanation"


def test_with_no_flags_every_dump_with_a_clouds_instance_types_shows_money(ebb):
    clouds_type = re.compile(r'instance-type"?: "?(\w+\.\w+|Standard_|[a-z]\d\w?-[a-z]+-\d)')
    public = [it for it in (SHARED / "public").glob("*/*") if it.suffix in (".json", ".yaml")]
    dumps = [*STORIES.glob("*/cluster.json"), *public]
    dumps = [path for path in dumps if clouds_type.search(path.read_text())]
    assert len(dumps) >= 11
    for path in dumps:
        text = " ".join(ebb("explain", "-f", path).stdout.split())
        assert re.search(r"\$[1-9]", text) and text.count("list prices in US dollars") == 1, path
        for node in ebb.json("explain", "-f", path)["nodes"]:
            assert node["price"] > 0 and node["priceSource"] == "catalog", path


def test_a_support_bundle_reads_alike_as_an_archive(ebb, tmp_path):
    bundle = SHARED / "public" / "sbctl" / "support-bundle"
    archive = shutil.make_archive(str(tmp_path / "bundle"), "gztar", bundle)
    nodes = ebb.json("explain", "-f", bundle)["nodes"]
    assert [node["reason"] for node in nodes] == ["NotAutoscaled", *["NotUnderutilized"] * 2]
    assert ebb.json("explain", "-f", archive)["nodes"] == nodes


@pytest.mark.parametrize("later", [[], ["--now=2026-12-26T04:00:00Z"]])
@pytest.mark.parametrize(
    "form", ["cluster.json", "cluster.yaml", "cluster-info-dump", "cluster-info-dump.txt"]
)
def test_every_saved_form_names_coredns(ebb, form, later):
    cause = first_cause(ebb("explain", "-f", STORIES / "coredns" / form, *later))
    assert cause.startswith("Deployment kube-system/coredns holds")


@pytest.mark.parametrize("family", ["aks", "gke", "kubeflow", "gpu"])
def test_the_version_alone_gives_the_recorded_verdicts(ebb, family):
    stories = list(STORIES.glob(f"{family}-*"))
    assert stories
    for story in stories:
        answer = ebb.json("explain", "-f", story / "cluster.json", "--autoscaler-version=1.31.5")
        expected = json.loads((story / "expected.json").read_text())["nodes"]
        assert {node["name"]: node["reason"] for node in answer["nodes"]} == {
            name: verdict["reason"] for name, verdict in expected.items()
        }, story.name


@pytest.mark.parametrize(
    "story, words",
    [
        ("aks-user-pool", ["dev/user-scheduler", "agentpool=user", "last such node"]),
        ("coredns-mistyped", ["coredns", "misspelt"]),
        ("gke-system-pods", ["kube-dns", "metrics-server", "no PodDisruptionBudget"]),
        ("gke-system-pods-strict-pdb", ["metrics-server", "can never allow"]),
        ("gpu-pool", ["longhorn-system", "control-plane taint"]),
        ("kubeflow-emptydir", ["emptyDir", "sidecar istio-proxy"]),
        ("all-workers-not-ready-small", ["not ready", "threshold"]),
        ("unhealthy-node-at-min-size", ["minimum"]),
    ],
)
def test_the_first_cause_in_the_text_is_the_real_one(ebb, story, words):
    dump = STORIES / story / "cluster.json"
    cause = first_cause(ebb("explain", "-f", dump, "--autoscaler-version=1.31.5"))
    assert [word for word in words if word not in cause] == []


FIRST_LINES = {
    "aks-user-pool": ["dev/user-scheduler", "agentpool=user"],
    "aks-user-pool-fixed": ["Can go", "user…000003: no pod has to move"],
    "all-workers-not-ready": ["not ready", "all scaling has stopped"],
    "all-workers-not-ready-small": ["utilization threshold", "not ready", "56.5%"],
    "coredns": ["kube-system/coredns", "no PodDisruptionBudget"],
    "coredns-fixed": ["1 of 3 nodes can go"],
    "coredns-mistyped": ["kube-system/coredns", "misspelt"],
    "coredns-mistyped-fixed": ["1 of 3 nodes can go"],
    "gke-system-pods": ["kube-dns", "metrics-server", "no PodDisruptionBudget"],
    "gke-system-pods-fixed": ["Can go", "user…m4tz"],
    "gke-system-pods-strict-pdb": ["metrics-server", "can never allow"],
    "gpu-pool": ["longhorn-system", "control-plane taint"],
    "gpu-pool-fixed": ["Can go", "gpu-gcp-eexjr4t-01"],
    "gpu-pool-fixed-untainted": ["Can go", "gpu-gcp-eexjr4t-01"],
    "kubeflow-emptydir": ["Cannot tell", "--skip-nodes-with-local-storage=true", "emptyDir"],
    "kubeflow-emptydir-blanket": ["3 of 4 nodes can go", "harm to StatefulSet team-a/research"],
    "kubeflow-emptydir-fixed": ["--skip-nodes-with-local-storage=true", "team-a/research-0"],
    "unhealthy-node": ["KernelDeadlock", "Scaling ignores that condition"],
    "unhealthy-node-at-min-size": ["minimum", "KernelDeadlock"],
    "unhealthy-node-drained": ["payments-md-0-n3x9d: no pod has to move"],
}


@pytest.mark.parametrize("story", FIRST_LINES)
def test_with_no_flags_the_first_five_lines_name_the_real_cause(ebb, story):
    lines = ebb("explain", "-f", STORIES / story / "cluster.json").stdout.splitlines()
    head = " ".join(" ".join(lines[:5]).split())
    assert [word for word in FIRST_LINES[story] if word not in head] == [], head


def test_with_its_own_flags_no_story_disagrees_with_its_autoscaler(ebb):
    for story in FIRST_LINES:
        flags = (STORIES / story / "flags.txt").read_text().split()
        flags.append("--autoscaler-version=1.31.5")
        answer = ebb.json("explain", "-f", STORIES / story / "cluster.json", *flags)
        assert answer["disagreements"] == [], story
