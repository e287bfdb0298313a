"""`ebb logs`, from the outside."""

import gzip
import json
import os
import subprocess
from pathlib import Path

import pytest

STORIES = Path(__file__).resolve().parents[3] / "shared" / "cases" / "stories"

LOG = """\
I0105 09:00:00.000100       1 static_autoscaler.go:306] Starting main loop
I0105 09:00:00.000200       1 cluster.go:160] node a cannot be removed: shop/web is not replicated
I0105 09:00:00.000300       1 cluster.go:174] node b may be removed
W0105 09:00:00.000400       1 clusterstate.go:700] Readiness for node group gpu not found
"""


def test_json_follows_the_contract(ebb):
    done = ebb("logs", "-", "-o", "json", "--now", "2026-01-05T09:01:00Z", stdin=LOG)
    summary = json.loads(done.stdout)
    assert (done.returncode, summary["apiVersion"], summary["kind"]) == (0, "ebb/v1", "LogSummary")
    assert [(n["name"], n["reason"], n["pod"]) for n in summary["nodes"]] == [
        ("a", "BlockedByPod", "shop/web"),
        ("b", "", None),
    ]
    assert summary["last"] == "2026-01-05T09:00:00Z"
    assert [group["name"] for group in summary["groups"]] == ["gpu"]
    assert [finding["rule"] for finding in summary["findings"]] == ["ReadinessNotFound"]


def test_text_says_why_and_what_is_harmless(ebb):
    words = " ".join(ebb("logs", stdin=LOG).stdout.split())
    assert "a NotReplicated shop/web has no controller" in words
    assert "harmless unless they outlast --max-node-provision-time (15m)" in words


def test_check_fails_while_a_pod_holds_a_node(ebb):
    assert ebb("logs", "--check", stdin=LOG).returncode == 1
    assert ebb("logs", "--check", stdin=LOG.replace("node a cannot", "")).returncode == 0


@pytest.mark.parametrize(
    "stored",
    [gzip.compress(LOG.encode()), LOG.replace("\n", "\r\n").encode("utf-16")],
    ids=["gzip", "utf16"],
)
def test_compression_and_encoding_change_nothing(ebb, tmp_path, stored):
    (tmp_path / "plain").write_text(LOG)
    (tmp_path / "other").write_bytes(stored)
    assert ebb.json("logs", tmp_path / "other") == ebb.json("logs", tmp_path / "plain")


def test_bad_input_is_named(ebb, tmp_path):
    (tmp_path / "notes.txt").write_text("hello")
    for name in ("notes.txt", "absent.log"):
        done = ebb("logs", tmp_path / name)
        assert (done.returncode, done.stdout) == (2, "")
        assert name in done.stderr


def test_a_log_cannot_write_to_the_terminal(ebb):
    assert "\x1b" not in ebb("logs", stdin=LOG.replace("shop/web", "\x1b[2J")).stdout


def peak_kib(ebb, opening, piece, count):
    process = subprocess.Popen(
        [ebb.path, "logs", "-"], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL
    )
    process.stdin.write(opening.encode())
    for _ in range(count):
        process.stdin.write(piece.encode())
    process.stdin.flush()
    status = Path(f"/proc/{process.pid}/status").read_text()
    process.stdin.close()
    assert process.wait() == 0
    return int(status.split("VmHWM:")[1].split()[0])


@pytest.mark.skipif(not os.path.exists("/proc/self/status"), reason="needs Linux")
@pytest.mark.parametrize("as_json", [False, True], ids=["text", "one-json-line"])
def test_memory_does_not_grow_with_the_log(ebb, as_json):
    lines = LOG + "I0105 09:00:01.000000 1 a.go:1] " + "x" * 50_000 + "\n"
    opening, piece = ("[", json.dumps({"log": lines}) + ",") if as_json else ("", lines)
    assert peak_kib(ebb, opening, piece, 800) < peak_kib(ebb, opening, piece, 200) + 8_000


LOGS = sorted(STORIES.glob("*/autoscaler.log"))


@pytest.mark.parametrize("story", LOGS, ids=[path.parent.name for path in LOGS])
def test_gives_the_recorded_reason_for_every_node_that_a_storys_log_judges(ebb, story):
    expected = json.loads(story.with_name("expected.json").read_text())
    summary = ebb.json("logs", story, "--now", expected["now"])
    judged = {n: v for n, v in expected["nodes"].items() if v["reason"] or v["removable"]}
    assert {n["name"]: (n["reason"], n["removable"]) for n in summary["nodes"]} == {
        name: (verdict["reason"], verdict["removable"]) for name, verdict in judged.items()
    }
    for node in summary["nodes"]:
        if node["reason"] == "BlockedByPod":
            recorded = judged[node["name"]]["blockingPods"]
            assert {(b["pod"].split("/")[-1], b["reason"]) for b in node["blockers"]} <= {
                (pod.split("/")[-1], reason) for pod, reason in recorded.items()
            }
            assert node["pod"]
    if not judged:
        assert summary["findings"][0]["rule"] == "ClusterUnhealthy"


def test_the_cause_on_an_errors_next_line_is_kept(ebb):
    log = "E0105 09:00:00.000100       1 aws_manager.go:262] Failed to regenerate ASG cache: no\n"
    answer = json.loads(ebb("logs", "-", "-ojson", stdin=log + "caused by: AccessDenied\n").stdout)
    (error,) = [finding for finding in answer["findings"] if finding["rule"] == "ProviderError"]
    assert "no; caused by: AccessDenied" in json.dumps(error)
