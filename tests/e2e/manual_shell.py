"""Says where each command of the manual can run, and runs it there as a user's shell would."""

from __future__ import annotations

import os
import pty
import re
import shlex
import subprocess
from pathlib import Path

from lab_api import HOST, PATIENCE, find_binary, free_ports, wait_for
from manual import Call, Command, Example
from manual_files import LOG, lay_out
from program import Running
from required import require
from sealed import Sealed

_PROGRAMS = {"ebb", "kubectl", "helm", "diff", "sed", "source"}
_CLOUDS = ("aws", "gce", "azure")
_ON_FILES = {
    "ebb": ("lint", "logs", "simulate", "completion", "version", "help"),
    "kubectl": ("kustomize",),
    "helm": ("template",),
}
# No kubelet listens, so this answers once the API server has found the pod and would call one.
_KUBECTL = """#!/bin/sh
case " $* " in *" logs deploy"* | *" port-forward "*) ;; *) exec {kubectl} "$@" ;; esac
refusal=$({kubectl} "$@" 2>&1)
case $refusal in
  *"no preferred addresses"*) printf %s {log} ;;
  *) echo "$refusal" >&2; exit 1 ;;
esac
"""


def reaches_a_cloud(command: Command) -> bool:
    return any(
        call.program in ("aws", "gcloud", "az")
        or (call.verb == "run" and call.value("--cloud-provider") in _CLOUDS)
        for call in command.calls
    )


def only_names_a_command(example: Example) -> bool:
    """Whether prose speaks of a command, as in `helm template`, and does not give one to type."""
    call, *others = example.calls
    if not example.in_prose or others:
        return False
    if call.program == "ebb":
        lacks_value = call.arguments[-1:] in (("-f",), ("--with",), ("--repo",), ("--chart",))
        return len(call.arguments) < 2 or lacks_value
    words = {"kubectl": 1, "helm": 1, "git": 1, "az": 3}.get(call.program)
    return len(call.operands) == words


def is_for_users(command: Command) -> bool:
    """The other commands build, test or release ebb."""
    return all(call.program in _PROGRAMS for call in command.calls)


def to_run(example: Example) -> list[Command]:
    if only_names_a_command(example) or example.needs_release_files:
        return []
    mine = filter(is_for_users, example.commands)
    return [command for command in mine if not (command.needs_cloud or reaches_a_cloud(command))]


def needs_cluster(example: Example) -> bool:
    def connects(call: Call) -> bool:
        if call.program not in _ON_FILES or call.verb in _ON_FILES[call.program]:
            return False
        return call.program != "ebb" or not call.has("-f", "--reason", "--help", "--version")

    return any(connects(call) for command in to_run(example) for call in command.calls)


def keeps_running(command: Command) -> bool:
    call = command.calls[0]
    serves = call.program == "ebb" and call.verb in ("serve", "run", "draino")
    return serves and not call.has("--cleanup", "--help")


def _statuses(command: Command) -> tuple[int, ...]:
    if stated := re.search(r"exits with (\d)", command.comment):
        return (int(stated[1]),)
    last = command.calls[-1]
    # The status then reports findings, which the example cluster has.
    reports = last.verb == "lint" or (last.has("--check") and not last.has("--watch"))
    return (0, 1) if reports else (0,)


class Shell:
    """A scratch folder behind the guard, with no cloud's credentials."""

    def __init__(self, ebb: Sealed, folder: Path, kubeconfig: Path | None = None) -> None:
        self.ebb, self.folder = ebb, folder
        self._tools = ebb.directory / "bin"
        self._tools.mkdir()
        (folder / "build").symlink_to(ebb.path.parent)
        self._environment = {
            "PATH": os.pathsep.join(map(str, [self._tools, ebb.path.parent, os.environ["PATH"]])),
            "HOME": str(ebb.directory),
            "KUBECONFIG": str(kubeconfig or os.devnull),
            "POD_NAMESPACE": "kube-system",
            **ebb.guard.environment,
        }

    def prepare(self, example: Example) -> None:
        lay_out(example, self.folder)
        if "kubectl" in example.text:
            require("kubectl")
            real, log = shlex.quote(find_binary("kubectl")), shlex.quote(LOG)
            self._install("kubectl", _KUBECTL.format(kubectl=real, log=log))
        if re.search("helm |--chart", example.text):
            require("helm")
            self._install("helm", f'#!/bin/sh\nexec {shlex.quote(find_binary("helm"))} "$@"\n')

    def run(self, command: Command) -> str:
        """At a terminal, where a question is answered with yes. Returns what it printed."""
        keyboard, terminal = pty.openpty()
        with open(keyboard, "wb", 0) as keys, open(terminal, "rb", 0) as stdin:
            keys.write(b"y\n")
            done = subprocess.run(
                self._interpreter(command.text),
                cwd=self.folder,
                env=self._environment,
                stdin=stdin,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                timeout=3 * PATIENCE,
            )
        said = f"{command.place}: {command.text}\n{done.stdout}"
        assert done.returncode in _statuses(command), f"{said}\nexit status {done.returncode}"
        assert command.shows(done.stdout), f"{said}\nThe page shows:\n{command.output}"
        return done.stdout

    def start(self, command: Command) -> Running:
        """Returns once it is ready. It listens on free loopback ports, whatever the page says."""
        (call,) = command.calls
        script = f'cd {shlex.quote(str(self.folder))} && exec {command.text} "$@"'
        argv = ["bash", "-c", script, "bash"]
        if call.has("--metrics-address"):
            argv.append(f"--metrics-address={HOST}:{free_ports(1)[0]}")
        log = self.ebb.directory / f"ebb-{len(self.ebb.started)}.log"
        listen = "--listen" if call.verb == "draino" else "--address"
        running = Running(argv, self._environment, log, listen)
        self.ebb.started.append(running)

        def ready() -> bool:
            assert running.process.poll() is None, f"{command.place} ended:\n{running.log()}"
            return running.get("/readyz")[0] == 200

        wait_for(f"{command.place} to be ready", ready)
        if call.verb == "serve":
            assert "kube-system/metrics-server holds gpu-1" in running.get("/")[1], command.place
        return running

    def _install(self, name: str, script: str) -> None:
        (self._tools / name).write_text(script)
        (self._tools / name).chmod(0o755)

    @staticmethod
    def _interpreter(text: str) -> list[str]:
        if "completion zsh" in text:
            require("zsh")
            return [find_binary("zsh"), "-c", f"autoload -U compinit && compinit -u && {text}"]
        if "completion fish" in text:
            require("fish")
            return [find_binary("fish"), "-c", text]
        return ["bash", "-o", "pipefail", "-c", text]
