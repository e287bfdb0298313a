"""A small admin client for the lab's API server, and waiting for it."""

from __future__ import annotations

import contextlib
import http.client
import json
import os
import shutil
import socket
import ssl
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

Json = dict[str, Any]
T = TypeVar("T")

HOST = "127.0.0.1"


class LabError(RuntimeError):
    """The lab could not do what was asked."""


class ApiError(LabError):
    """kube-apiserver answered with an error status."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(f"HTTP {status}: {message}")
        self.status = status


TRANSIENT = (ApiError, OSError, http.client.HTTPException)


def find_binary(name: str) -> str:
    """Looks in $K8S_BIN, then on PATH."""
    folders = [os.environ.get("K8S_BIN", ""), os.environ.get("PATH", "")]
    found = shutil.which(name, path=os.pathsep.join(filter(None, folders)))
    if found is None:
        raise LabError(f"{name} is neither in $K8S_BIN nor on PATH")
    return os.path.abspath(found)


def free_ports(count: int) -> list[int]:
    """Distinct loopback ports that are free at this moment."""
    with contextlib.ExitStack() as stack:
        sockets = [stack.enter_context(socket.socket()) for _ in range(count)]
        for sock in sockets:
            sock.bind((HOST, 0))
        ports = [sock.getsockname()[1] for sock in sockets]
    return ports


def wait_for(what: str, probe: Callable[[], T | None], timeout: float = 60) -> T:
    """Polls until `probe` returns something true. API errors mean "not yet"."""
    deadline = time.monotonic() + timeout
    last = ""
    while time.monotonic() < deadline:
        try:
            if value := probe():
                return value
        except TRANSIENT as error:
            last = f" (last error: {error})"
        time.sleep(0.1)
    raise LabError(f"timed out after {timeout:g}s waiting for {what}{last}")


def condition_status(obj: Json, kind: str) -> str | None:
    """The status ("True", "False", "Unknown") of a Node's or Pod's condition."""
    conditions = obj.get("status", {}).get("conditions") or []
    return next((c["status"] for c in conditions if c["type"] == kind), None)


class Api:
    """A small admin JSON client that keeps one connection per thread."""

    def __init__(self, port: int, pki: Path) -> None:
        self.port = port
        self._tls = ssl.create_default_context(cafile=pki / "ca.crt")
        self._tls.load_cert_chain(pki / "admin.crt", pki / "admin.key")
        self._local = threading.local()

    def _connect(self) -> http.client.HTTPSConnection:
        return http.client.HTTPSConnection(HOST, self.port, context=self._tls, timeout=70)

    def request(
        self, method: str, path: str, body: Json | None = None, kind: str = "application/json"
    ) -> bytes:
        connection = getattr(self._local, "connection", None)
        if connection is None or time.monotonic() - self._local.used > 30:
            connection = self._connect()  # The server closes idle connections.
        self._local.connection = None
        data = None if body is None else json.dumps(body).encode()
        connection.request(method, path, data, {"Content-Type": kind})
        response = connection.getresponse()
        payload: bytes = response.read()
        self._local.connection, self._local.used = connection, time.monotonic()
        if response.status >= 400:
            raise ApiError(response.status, payload.decode(errors="replace")[:1000])
        return payload

    def _json(self, *request: Any) -> Json:
        result: Json = json.loads(self.request(*request))
        return result

    def get(self, path: str) -> Json:
        return self._json("GET", path)

    def create(self, path: str, body: Json) -> Json:
        return self._json("POST", path, body)

    def patch(self, path: str, body: Json) -> Json:
        """A strategic merge patch, so conditions merge by type."""
        return self._json("PATCH", path, body, "application/strategic-merge-patch+json")

    def merge(self, path: str, body: Json) -> Json:
        """A plain merge patch, which custom resources need."""
        return self._json("PATCH", path, body, "application/merge-patch+json")

    def items(self, path: str) -> list[Json]:
        found: list[Json] = self.get(path)["items"]
        return found

    def delete(self, path: str, options: Json | None = None) -> Json:
        return self._json("DELETE", path, options)

    def watch(self, path: str, version: str) -> Iterator[Json]:
        """Yields a collection's events after `version`, for up to a minute."""
        query = f"watch=1&allowWatchBookmarks=1&timeoutSeconds=60&resourceVersion={version}"
        with contextlib.closing(self._connect()) as connection:
            connection.request("GET", f"{path}?{query}")
            response = connection.getresponse()
            if response.status >= 400:
                raise ApiError(response.status, response.reason)
            for line in response:
                event = json.loads(line)
                if event["type"] == "ERROR":
                    raise ApiError(event["object"]["code"], event["object"]["message"])
                yield event
