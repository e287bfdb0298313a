"""The commands that `explain` and its manual hand to people, run as written on a real cluster."""

import html
import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from lab_api import find_binary, wait_for
from manual import block, blocks
from objects import budget, config_map, deployment, node
from run_helpers import await_budget


@pytest.fixture(scope="module")
def cluster(shared_lab):
    shared_lab.apply(node("worker-1", "workers"), deployment("dns", namespace="kube-system"))
    shared_lab.apply(deployment("web"), budget("web", minAvailable=1))
    wait_for("the pods to run", lambda: shared_lab.running("dns") and shared_lab.running("web"))
    shared_lab.apply(node("worker-2", "base"))
    await_budget(shared_lab, "web", allowing=0)
    return shared_lab


@pytest.fixture
def shell(cluster, ebb, tmp_path):
    folders = [ebb.path.parent, Path(find_binary("kubectl")).parent, os.environ["PATH"]]
    environment = {"PATH": ":".join(map(str, folders)), "HOME": str(tmp_path)}
    environment["KUBECONFIG"] = str(cluster.kubeconfig)

    def run(script):
        done = subprocess.run(
            ["sh", "-ec", script], cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, f"{script}\n{done.stderr}"
        return done.stdout

    return run


def causes(shell, arguments):
    answer = json.loads(shell(f"kubectl ebb explain -o json {arguments}"))
    return [[blocker["reason"] for blocker in each["blockers"]] for each in answer["nodes"]]


def test_each_way_to_save_a_cluster_gives_the_live_verdicts(shell):
    printed = shell("".join(blocks("inputs.md", "sh")))
    assert "kube-system/dns may hold worker-1" in printed
    assert block("inputs.md", "sh").splitlines()[0] in printed
    live = causes(shell, "")
    assert live == [["NotEnoughPdb", "UnmovableKubeSystemPod"], []]
    for saved in ("dump.json --complete", "cluster.json.gz", "report.json.gz"):
        assert causes(shell, f"-f {saved}") == live


def test_a_dump_has_the_scalers_config_maps_and_no_others(cluster, shell, tmp_path):
    sizes = {"by-size": "linear", "by-step": "ladder", "by-step-too": "ladder", "private": "token"}
    cluster.apply(*(config_map(name, {key: "{}"}, "default") for name, key in sizes.items()))
    shell(block("inputs.md", "sh"))
    assert '"private"' not in (tmp_path / "dump.json").read_text()
    kept = shell("ebb snapshot -f dump.json --complete --out kept.json.gz && gzip -dc kept.json.gz")
    assert [name for name in sizes if f'"{name}"' in kept] == list(sizes)[:3]


def test_what_kubectl_prints_is_read(shell):
    for command in ("describe node worker-1", "describe nodes", "get nodes,pods -A -o wide"):
        guess = shell(f"kubectl {command} | ebb explain -f -")
        assert "kube-system/dns may hold worker-1" in guess, command
    for form in ("json", "yaml"):
        answer = shell(f"kubectl cluster-info dump -o {form} | ebb explain -f -")
        assert "Deployment kube-system/dns holds worker-1" in answer and "Not certain" in answer


def test_the_commands_on_the_page_release_the_node(shell, cluster, ebb):
    page = shell("kubectl ebb explain worker-1 --nodes=0:5:workers --context=lab -o html")
    commands = [html.unescape(code) for code in re.findall("<pre>(.*?)</pre>", page, re.DOTALL)]
    assert len(commands) == 3 and all("{" not in command for command in commands)
    assert commands[0].startswith("kubectl --context=lab ")
    for command in reversed(commands):
        shell(command)
    check = ("explain", "worker-1", "--check", f"--kubeconfig={cluster.kubeconfig}")
    wait_for("the node to come free", lambda: ebb(*check).returncode == 0)
