"""A cloud behind cluster-autoscaler's gRPC protocol, on loopback. Its machines are the lab's Nodes.

Like a real one it checks little: it lowers the target by as many nodes as it is told to delete.
"""

from __future__ import annotations

import json
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import grpc

from lab import Lab
from lab_api import HOST, PATIENCE, Json, free_ports
from lab_pki import Pki
from objects import GROUP_LABEL, node
from protobuf_wire import Fields, decode, encode, pairs, text

SERVICE = "/clusterautoscaler.cloudprovider.v1.externalgrpc.CloudProvider/"
GPU_LABEL = "cloud.test/gpu"
# The fields of the options that a server of each generation knows.
KNOWN_OPTIONS = {"old": (1, 2, 3, 4, 5), "new": (1, 2, 6, 7, 8, 9, 10)}


@dataclass
class Pool:
    name: str
    minimum: int = 0
    maximum: int = 5
    gpus: int = 0
    target: int = 0
    # A pool without stock accepts a higher target, and makes no machine.
    in_stock: bool = True
    cordoned: bool = False
    machines: list[str] = field(default_factory=list)
    doomed: set[str] = field(default_factory=set)
    made: int = 0
    options: dict[int, Any] = field(default_factory=dict)
    more_instances: list[Fields] = field(default_factory=list)

    def node(self, name: str) -> Json:
        gpu = {"nvidia.com/gpu": str(self.gpus)} if self.gpus else {}
        taints = [{"key": "nvidia.com/gpu", "value": "yes", "effect": "NoSchedule"}] if gpu else []
        labels = {GROUP_LABEL: self.name, **({GPU_LABEL: "a100"} if gpu else {})}
        return node(name, labels=labels, resources=gpu, taints=taints, providerID=f"test://{name}")


class GrpcCloud:
    """The state outlives `stop`, as a cloud's outlives its adapter."""

    def __init__(self, lab: Lab, directory: Path, generation: str, pki: Pki | None = None) -> None:
        self.pools: dict[str, Pool] = {}
        self.calls: list[str] = []
        # These calls wait for their event before they take effect.
        self.gates: dict[str, threading.Event] = {}
        self.failures: dict[str, Any] = {}
        self.failure_text = "told to fail"
        # How a template spells the slash in a label's key.
        self.slash = "/"
        self.instance_id: Callable[[str], str] = "test://{}".format
        # Whether machines follow the target at once, or only on `settle`.
        self.prompt = False
        # Whether it mixes up the default options, as cluster-autoscaler's own wrapper does.
        self.crossed_echo = False
        # Whether its TLS is mutual.
        self.asks_for_certificate = True
        # Sees each call that has taken effect, before its client does.
        self.served: Callable[[str], None] = lambda _: None
        self.host = HOST
        (self.port,) = free_ports(1)
        self.config = directory / "cloud-config.yaml"
        self._lab, self.generation, self.pki = lab, generation, pki
        self._lock = threading.RLock()
        self._server: Any = None
        self.configure()

    def configure(self, **settings: str) -> None:
        if self.pki:
            files = {"cert": "admin.crt", "key": "admin.key", "cacert": "ca.crt"}
            settings = {k: str(self.pki.directory / v) for k, v in files.items()} | settings
        usual = {"address": f"{self.host}:{self.port}", "grpc_timeout": f"{PATIENCE}s"}
        self.config.write_text(json.dumps(usual | settings))

    def add(self, name: str, **fields: Any) -> Pool:
        self.pools[name] = Pool(name, **fields)
        return self.pools[name]

    def start(self) -> None:
        self._server = grpc.server(ThreadPoolExecutor(4), handlers=[self])
        address = f"{self.host}:{self.port}"
        if self.pki:
            names = ("server.key", "server.crt", "ca.crt")
            key, certificate, ca = ((self.pki.directory / name).read_bytes() for name in names)
            clients = (ca, True) if self.asks_for_certificate else ()
            credentials = grpc.ssl_server_credentials([(key, certificate)], *clients)
            self._server.add_secure_port(address, credentials)
        else:
            self._server.add_insecure_port(address)
        self._server.start()

    def stop(self) -> None:
        for gate in self.gates.values():
            gate.set()
        if self._server:
            self._server.stop(0).wait()

    def settle(self) -> None:
        """Brings each pool to its target, taking healthy machines too if it must."""
        with self._lock:
            for pool in self.pools.values():
                pool.machines.sort(key=pool.doomed.__contains__, reverse=True)
                while len(pool.machines) > pool.target or pool.doomed & set(pool.machines):
                    self._lab.api.delete(f"/api/v1/nodes/{pool.machines.pop(0)}")
                while pool.in_stock and len(pool.machines) < pool.target:
                    pool.made += 1
                    pool.machines.append(f"{pool.name}-{pool.made}")
                    self._lab.api.create("/api/v1/nodes", pool.node(pool.machines[-1]))

    def service(self, details: Any) -> Any:
        """What grpc asks of a handler."""
        method = details.method.removeprefix(SERVICE)

        def handle(request: bytes, context: Any) -> bytes:
            self.calls.append(method)
            if method in self.gates:
                self.gates[method].wait()
            if method in self.failures:
                context.abort(self.failures[method], self.failure_text)
            with self._lock:
                answer = getattr(self, method)(decode(request))
                if self.prompt:
                    self.settle()
            self.served(method)
            return encode(answer or {})

        return grpc.unary_unary_rpc_method_handler(handle)

    def writes(self) -> list[str]:
        return [call for call in self.calls if any(x in call for x in ("creas", "Delete", "Clean"))]

    def Refresh(self, _: Fields) -> None:
        pass

    def GPULabel(self, _: Fields) -> Fields:
        return {1: GPU_LABEL}

    def NodeGroups(self, _: Fields) -> Fields:
        return {1: [{1: p.name, 2: p.minimum, 3: p.maximum} for p in self.pools.values()]}

    def NodeGroupForNode(self, request: Fields) -> Fields:
        name = text(decode(request[1][0]), 2)
        return {1: [{1: pool.name} for pool in self.pools.values() if name in pool.machines]}

    def NodeGroupTargetSize(self, request: Fields) -> Fields:
        return {1: self.pools[text(request, 1)].target}

    def NodeGroupNodes(self, request: Fields) -> Fields:
        pool = self.pools[text(request, 1)]
        return {1: [{1: self.instance_id(name)} for name in pool.machines] + pool.more_instances}

    def NodeGroupIncreaseSize(self, request: Fields) -> None:
        assert request[1][0] > 0
        self.pools[text(request, 2)].target += request[1][0]

    def NodeGroupDecreaseTargetSize(self, request: Fields) -> None:
        assert request[1][0] < 0
        self.pools[text(request, 2)].target += request[1][0]

    def NodeGroupDeleteNodes(self, request: Fields) -> None:
        pool = self.pools[text(request, 2)]
        pool.doomed |= {text(decode(one), 2) for one in request[1]}
        pool.target -= len(request[1])

    def NodeGroupTemplateNodeInfo(self, request: Fields) -> Fields:
        pool = self.pools[text(request, 1)]
        made = pool.node("template")
        amounts = pairs({name: {1: amount} for name, amount in made["status"]["capacity"].items()})
        taints = [{1: t["key"], 2: t["value"], 3: t["effect"]} for t in made["spec"]["taints"]]
        labels = {k.replace("/", self.slash): v for k, v in made["metadata"]["labels"].items()}
        template = {
            1: {1: "", 11: pairs(labels)},
            2: {3: "", 4: int(pool.cordoned), 5: taints},
            3: {1: amounts, 2: amounts, 4: {1: "Ready", 2: "True"}},
        }
        return {1 if self.generation == "old" else 2: template}

    def NodeGroupGetOptions(self, request: Fields) -> Fields:
        """Echoes the defaults that it knows, with the pool's own on top."""
        defaults = decode(request[2][0])
        known = {number: defaults[number] for number in KNOWN_OPTIONS[self.generation]}
        if self.crossed_echo:
            known |= {1: defaults[2], 4: defaults[3]}
        return {1: known | self.pools[text(request, 1)].options}

    def PricingNodePrice(self, request: Fields) -> Fields:
        numbers = (2, 3) if self.generation == "old" else (4, 5)
        start, end = (decode(request[number][0])[1][0] for number in numbers)
        return {1: 0.25 * (end - start) / 3600}
