"""Runs an OCI archive as a kubelet and its runtime would, with bubblewrap.

A container has its own mounts and processes, a read-only root and no capability. It shares the
tests' network, which has only loopback.
"""

from __future__ import annotations

import json
import os
import signal
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from lab import Lab
from lab_api import HOST, PATIENCE, Json, find_binary
from program import Running
from shipped import pod_spec

# The contents of files, by their path in the container.
Files = Mapping[str, str]

ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount"


class Container(Running):
    @property
    def pid(self) -> int:
        """That of its first process, as seen from outside."""
        own = self.process.pid
        return int(Path(f"/proc/{own}/task/{own}/children").read_text())

    def stop(self) -> int:
        os.kill(self.pid, signal.SIGTERM)
        return self.process.wait(PATIENCE)


class Image:
    """An archive, unpacked into `directory`."""

    def __init__(self, archive: Path, directory: Path) -> None:
        self.started: list[Container] = []
        self._directory = directory
        layout, bundle = directory / "oci", directory / "bundle"
        layout.mkdir()
        subprocess.run(["tar", "-xf", archive, "-C", layout], check=True)
        (entry,) = json.loads((layout / "index.json").read_text())["manifests"]
        image = f"{layout}:{entry['annotations']['org.opencontainers.image.ref.name']}"
        rootless = ["--rootless"] if os.geteuid() else []
        subprocess.run(["umoci", "unpack", *rootless, "--image", image, bundle], check=True)
        bundle.chmod(0o755)
        self.root = bundle / "rootfs"
        # The image's user, folder, variables and command, as a runtime reads them.
        self.process: Json = json.loads((bundle / "config.json").read_text())["process"]

    def __call__(self, *command: str, stdin: str = "") -> subprocess.CompletedProcess[str]:
        """Runs one command to its end, whatever its exit status."""
        return subprocess.run(
            self._argv(command, {}, {}),
            input=stdin,
            capture_output=True,
            text=True,
            timeout=3 * PATIENCE,
        )

    def start(
        self,
        lab: Lab,
        objects: list[Json],
        command: Sequence[str] = (),
        volumes: Mapping[str, Files] | None = None,
    ) -> Container:
        """Starts the container of the chart's Deployment, whose account must exist.

        `command` replaces its command and arguments. `volumes` has each volume's files by name.
        A last `--address` moves its port to a free one on loopback.
        """
        spec = pod_spec(objects)
        (container,) = spec["containers"]
        assert spec["securityContext"]["runAsUser"] == self.process["user"]["uid"]
        fields = {"metadata.name": "ebb-0", "metadata.namespace": "kube-system"}
        env = {"KUBERNETES_SERVICE_HOST": HOST, "KUBERNETES_SERVICE_PORT": str(lab.port)}
        for variable in container.get("env", []):
            field = variable.get("valueFrom", {}).get("fieldRef", {}).get("fieldPath")
            env[variable["name"]] = fields[field] if field else variable["value"]
        files = _pod_files(lab, spec["serviceAccountName"])
        for mount in container.get("volumeMounts", []):
            for name, text in (volumes or {})[mount["name"]].items():
                files[f"{mount['mountPath']}/{name}"] = text
        argv = self._argv(command or container["command"] + container["args"], env, files)
        log_file = self._directory / f"container-{len(self.started)}.log"
        self.started.append(Container(argv, {}, log_file, "--address"))
        return self.started[-1]

    def _argv(self, command: Sequence[str], env: Mapping[str, str], files: Files) -> list[str]:
        uid, gid = (str(self.process["user"][key]) for key in ("uid", "gid"))
        argv = [find_binary("bwrap"), "--unshare-user", "--uid", uid, "--gid", gid]
        if os.geteuid() == 0:
            # Or it would own the image's files, and could read what that user cannot.
            become = [f"--reuid={uid}", f"--regid={gid}", "--clear-groups"]
            argv = [find_binary("setpriv"), *become, *argv]
        argv += ["--unshare-pid", "--as-pid-1", "--die-with-parent", "--cap-drop", "ALL"]
        argv += ["--ro-bind", str(self.root), "/", "--chdir", self.process["cwd"], "--clearenv"]
        for name in ("proc", "dev"):
            (self.root / name).mkdir(exist_ok=True)
            argv += [f"--{name}", f"/{name}"]
        for path, text in files.items():
            argv += ["--ro-bind", self._mountable(path, text), path]
        own = dict(variable.split("=", 1) for variable in self.process["env"])
        for name, value in {**own, **env}.items():
            argv += ["--setenv", name, value]
        return [*argv, "--", *command]

    def _mountable(self, path: str, text: str) -> str:
        """Writes a file, and makes the place to mount it on."""
        target = self.root / path.lstrip("/")
        target.parent.mkdir(parents=True, exist_ok=True)
        target.touch()
        with tempfile.NamedTemporaryFile("w", dir=self._directory, delete=False) as source:
            source.write(text)
        os.chmod(source.name, 0o644)
        return source.name


def _pod_files(lab: Lab, account: str) -> dict[str, str]:
    """What a kubelet gives each pod."""
    scope = "/api/v1/namespaces/kube-system"
    token = lab.api.create(f"{scope}/serviceaccounts/{account}/token", {"spec": {}})
    return {
        f"{ACCOUNT}/token": token["status"]["token"],
        f"{ACCOUNT}/ca.crt": (lab.pki.directory / "ca.crt").read_text(),
        f"{ACCOUNT}/namespace": "kube-system",
        "/etc/hosts": f"{HOST} localhost\n",
        "/etc/resolv.conf": f"nameserver {HOST}\n",
    }
