"""The examples in the pages on running and deploying, as they are written."""

import os
import re
import subprocess
from pathlib import Path

from conftest import require
from lab_api import find_binary, wait_for
from objects import deployment, node
from scenes import workers
from shipped import DEPLOY, shipped_kubeconfig

ROOT = DEPLOY.parent


def example(page, containing):
    blocks = re.findall(r"```\w+\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
    return next(block for block in blocks if containing in block)


def shell(lab, ebb, script):
    folders = [Path(find_binary(name)).parent for name in ("helm", "kubectl")] + [ebb.path.parent]
    path = os.pathsep.join([*map(str, folders), os.environ["PATH"]])
    env = {"PATH": path, "HOME": str(ebb.directory), "KUBECONFIG": str(lab.kubeconfig)}
    done = subprocess.run(["sh", "-ec", script], cwd=ROOT, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_alerts_are_valid_rules(tmp_path):
    require("promtool")
    (tmp_path / "rules.yaml").write_text(example("observability.md", "alert:"))
    subprocess.run([find_binary("promtool"), "check", "rules", tmp_path / "rules.yaml"], check=True)


def test_the_kwok_and_priority_examples_scale_and_report(shared_lab, ebb):
    lab = shared_lab
    lab.kubectl("apply", "-f", "-", stdin=example("providers.md", "kwok-provider-config"))
    lab.kubectl("apply", "-f", "-", stdin=example("running.md", "priorities"))
    lab.apply(deployment("job"))
    expander = "--expander=priority"
    run = ebb.run(shipped_kubeconfig(lab, release="example", args=[expander]), expander)
    wait_for("the job to run", lambda: lab.running("job"))
    assert len(workers(lab)) == 1 and "expander" not in run.log()
    wait_for("an event", lambda: "job" in shell(lab, ebb, example("observability.md", "events")))
    assert "name: workers" in shell(lab, ebb, example("observability.md", "jsonpath"))


def test_the_steps_of_moving_over_and_back_are_accepted(shared_lab, ebb):
    lab = shared_lab
    lab.apply(node("worker-1"), deployment("cluster-autoscaler", namespace="kube-system"))
    trial, _, logs = example("migrating.md", "helm install").rpartition("kubectl")
    assert "--follow" in logs  # No container runs here, so there is no log to follow.
    shell(lab, ebb, trial)
    for step in ("kube-system set image", "rollout undo", "annotate nodes"):
        shell(lab, ebb, example("migrating.md", step))
    assert "ebb" in shell(lab, ebb, example("deploy.md", "helm install") + "helm list -A")
