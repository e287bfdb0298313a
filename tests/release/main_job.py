"""What an ebb must do, however it was installed."""

from __future__ import annotations

from pathlib import Path

from lab import Lab
from lab_api import wait_for
from objects import deployment, kwok_config, kwok_group
from program import Program, Running
from release_files import VERSION
from shipped import shipped_kubeconfig


def watch_a_group_go_up_and_back_to_zero(lab: Lab, running: Running) -> None:
    """`running` scales the lab's one group, which is empty. It is stopped at the end."""

    def ready() -> bool:
        assert running.process.poll() is None, running.log()
        return running.get("/readyz")[0] == 200

    wait_for("ebb to be ready", ready)
    assert lab.nodes() == []
    lab.apply(deployment("web"))
    (web,) = wait_for("web to run", lambda: lab.running("web") or None)
    assert [node["metadata"]["name"] for node in lab.nodes()] == [web["spec"]["nodeName"]]
    lab.scale("web", 0)
    wait_for("no node", lambda: not lab.nodes())
    assert running.get("/health-check")[0] == 200
    assert running.stop() == 0
    assert "forbidden" not in running.log().lower()


def check_an_installation(prefix: Path, home: Path, lab: Lab) -> None:
    """Both programs simulate and explain with what `prefix` holds, and ebb scales a group."""
    example = prefix / "share/doc/ebb/examples/cluster.json"
    for name in ("ebb", "kubectl-ebb"):
        program = Program(prefix / "bin" / name, home)
        assert program("version").stdout == f"ebb {VERSION}\n"
        assert '"violations": []' in program("simulate", "-o", "json").stdout
        assert "kube-system/metrics-server holds gpu-1" in program("explain", "-f", example).stdout
    assert (prefix / "share/bash-completion/completions/ebb").is_file()
    assert list(prefix.glob("share/man/man1/ebb.1*"))

    lab.apply(*kwok_config(kwok_group("workers")))
    running = Program(prefix / "bin" / "ebb", home).run(shipped_kubeconfig(lab))
    try:
        watch_a_group_go_up_and_back_to_zero(lab, running)
    finally:
        running.kill()
        print(running.log()[-8000:])
