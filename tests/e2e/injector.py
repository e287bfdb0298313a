"""A mutating webhook that adds a sidecar and its volumes to pods, as Istio's injector does."""

from __future__ import annotations

import base64
import json
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from lab import Lab
from lab_api import HOST, Json, wait_for
from objects import manifest, pod

LABEL = {"istio-injection": "enabled"}
DISK_VOLUMES = ["workload-socket", "credential-socket", "workload-certs", "istio-data"]


def _patch(spec: Json) -> list[Json]:
    volumes = [{"name": name, "emptyDir": {}} for name in DISK_VOLUMES]
    volumes.append({"name": "istio-envoy", "emptyDir": {"medium": "Memory"}})
    mounts = [{"name": it["name"], "mountPath": f"/{it['name']}"} for it in volumes]
    proxy = {"name": "istio-proxy", "image": "none", "volumeMounts": mounts}
    return [
        {"op": "add", "path": "/spec/containers/-", "value": proxy},
        {"op": "add", "path": "/spec/volumes", "value": spec.get("volumes", []) + volumes},
    ]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = review.pop("request")
        patch = base64.b64encode(json.dumps(_patch(request["object"]["spec"])).encode())
        review["response"] = {
            "uid": request["uid"],
            "allowed": True,
            "patchType": "JSONPatch",
            "patch": patch.decode(),
        }
        body = json.dumps(review).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass


class Injector:
    """Injects into `namespace`, which it creates, from the moment that it is made."""

    def __init__(self, lab: Lab, namespace: str) -> None:
        pki = lab.directory / "pki"
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(pki / "server.crt", pki / "server.key")
        self._server = ThreadingHTTPServer((HOST, 0), _Handler)
        self._server.socket = context.wrap_socket(self._server.socket, server_side=True)
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        pods = {"apiGroups": [""], "apiVersions": ["v1"], "resources": ["pods"]}
        hook = {
            "name": "sidecar.example.com",
            "clientConfig": {
                "url": f"https://{HOST}:{self._server.server_port}/",
                "caBundle": base64.b64encode((pki / "ca.crt").read_bytes()).decode(),
            },
            "rules": [{**pods, "operations": ["CREATE"]}],
            "namespaceSelector": {"matchLabels": LABEL},
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
        }
        home = manifest("v1", "Namespace", namespace)
        home["metadata"]["labels"] = LABEL
        version, kind = "admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration"
        lab.apply(home, manifest(version, kind, "injector", webhooks=[hook]))
        path = f"/api/v1/namespaces/{namespace}/pods?dryRun=All"
        wait_for(
            "the injector to take effect",
            lambda: len(lab.api.create(path, pod("probe", namespace))["spec"]["containers"]) == 2,
        )

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()
