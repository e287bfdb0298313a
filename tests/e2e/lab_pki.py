"""Throw-away certificates, and the kubeconfigs that use them."""

from __future__ import annotations

import base64
import json
import subprocess
from pathlib import Path

from lab_api import HOST, Json, LabError, find_binary


class Pki:
    """A certificate authority of its own, with NAME.crt and NAME.key files in `directory`."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory

    def create(self) -> Pki:
        """Makes `ca`, `server` (for loopback), `admin`, and the service-account key `sa`."""
        self.directory.mkdir(parents=True, exist_ok=True)
        self.issue("ca", "/CN=lab-ca", "basicConstraints=critical,CA:TRUE", "keyUsage=keyCertSign")
        self.issue(
            "server",
            "/CN=server",
            f"subjectAltName=IP:{HOST},DNS:localhost,DNS:kubernetes",
            "extendedKeyUsage=serverAuth",
        )
        self.issue("admin", "/O=system:masters/CN=admin", "extendedKeyUsage=clientAuth")
        self._openssl("ecparam", "-name", "prime256v1", "-genkey", "-noout", "-out", "sa.key")
        return self

    def issue(self, name: str, subject: str, *extensions: str) -> None:
        args = ["req", "-x509", "-config", "/dev/null", "-days", "30", "-nodes", "-newkey", "ec"]
        args += ["-pkeyopt", "ec_paramgen_curve:P-256", "-subj", subject]
        args += ["-keyout", f"{name}.key", "-out", f"{name}.crt"]
        if name != "ca":
            args += ["-CA", "ca.crt", "-CAkey", "ca.key"]
        for extension in extensions:
            args += ["-addext", extension]
        self._openssl(*args)

    def data(self, name: str) -> str:
        """A file's content as a kubeconfig's `-data` fields hold it."""
        return base64.b64encode((self.directory / name).read_bytes()).decode()

    def _openssl(self, *args: str) -> None:
        argv = [find_binary("openssl"), *args]
        done = subprocess.run(argv, cwd=self.directory, capture_output=True, text=True)
        if done.returncode != 0:
            raise LabError(f"openssl {args[0]}: {done.stderr.strip()}")


def write_kubeconfig(path: Path, cluster: Json, user: Json) -> Path:
    config = {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": "lab", "cluster": cluster}],
        "users": [{"name": "lab", "user": user}],
        "contexts": [{"name": "lab", "context": {"cluster": "lab", "user": "lab"}}],
        "current-context": "lab",
    }
    path.write_text(json.dumps(config, indent=2))
    path.chmod(0o600)
    return path
