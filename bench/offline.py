#!/usr/bin/env python3
"""The benchmarks that need no cluster. Programs that are compared run turn about, and the best
round of each counts."""

from __future__ import annotations

import argparse
import json
import platform
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from figures import ratio, report
from large_dumps import Dump, pending, running, under_karpenter

Command = Sequence[str | Path]

CHURN = Path(__file__).with_name("churn.yaml")


@dataclass
class Cost:
    seconds: float = float("inf")
    mebibytes: float = 0


class Bench:
    def __init__(self, build: Path, rounds: int) -> None:
        self.build = build
        self.data = build / "bench-data"
        self.rounds = rounds

    def costs(self, *commands: Command) -> list[Cost]:
        best = [Cost() for _ in commands]
        with tempfile.NamedTemporaryFile("r") as peak:
            for _ in range(self.rounds):
                for command, cost in zip(commands, best):
                    # A direct child would start with this interpreter's peak as its own.
                    timed: Command = ["time", "-f", "%M", "-o", peak.name, *command]
                    started = time.perf_counter()
                    subprocess.run(timed, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE,
                                   check=True)
                    cost.seconds = min(cost.seconds, time.perf_counter() - started)
                    cost.mebibytes = max(cost.mebibytes, int(Path(peak.name).read_text()) / 1024)
        return best

    def ebb(self, verb: str, dump: Dump) -> Command:
        return [self.build / "ebb", verb, "-f", dump.path, "-o", "json", *dump.flags]

    def read(self, method: str, dump: Dump) -> Command:
        return [self.build / "bin/only_read", method, dump.path]

    def against_reading(self, name: str, dump: Dump, memory: float | None = None) -> None:
        explain, reading = self.costs(self.ebb("explain", dump), self.read("vector", dump))
        ratio(f"explain {name}, against vectorised reading", explain.seconds, reading.seconds, 1.5)
        report("  peak memory", explain.mebibytes, memory, "MiB")

    def explain(self) -> None:
        for nodes, memory in ((1000, 75), (5000, 250)):
            for profile in ("plain", "heavy"):
                dump = running(self.data, nodes, profile)
                self.against_reading(f"{nodes} {profile}", dump, memory)

    def yaml(self) -> None:
        for profile in ("plain", "heavy"):
            dump = running(self.data, 1000, profile, "yaml")
            explain, events = self.costs(self.ebb("explain", dump), self.read("yaml", dump))
            work = f"explain 1000 {profile} as YAML, against libyaml"
            ratio(work, explain.seconds, events.seconds, 1.5)

    def growth(self) -> None:
        pairs = {
            "nodes, 500 to 5000 heavy": [running(self.data, n, "heavy") for n in (500, 5000)],
            "pending pods, 3000 to 30000": [pending(self.data, n) for n in (3000, 30000)],
        }
        for name, pair in pairs.items():
            small, large = self.costs(*(self.ebb("explain", dump) for dump in pair))
            ratio(f"ten times the {name}", large.seconds, small.seconds, 12)
            ratio("  memory", large.mebibytes, small.mebibytes, 12, "MiB")

    def profiles(self) -> None:
        each = (running(self.data, 5000, name) for name in ("plain", "heavy", "unique"))
        plain, heavy, unique = self.costs(*(self.ebb("explain", dump) for dump in each))
        ratio("explain 5000 heavy, against plain", heavy.seconds, plain.seconds, 3)
        ratio("explain 5000 unique, against heavy", unique.seconds, heavy.seconds, 5)

    def karpenter(self) -> None:
        for profile in ("plain", "heavy"):
            dumps = [running(self.data, 1000, profile)]
            dumps += [under_karpenter(self.data, 1000, profile, full) for full in (False, True)]
            usual, roomy, full = self.costs(*(self.ebb("explain", dump) for dump in dumps))
            target = 3 if profile == "plain" else None
            work = f"explain 1000 {profile} under Karpenter, against no Karpenter"
            ratio(work, roomy.seconds, usual.seconds, target)
            ratio("  where every verdict needs the catalog", full.seconds, usual.seconds, target)

    def fix(self) -> None:
        for profile in ("plain", "heavy"):
            dump = running(self.data, 1000, profile)
            fix, explain = self.costs(self.ebb("fix", dump), self.ebb("explain", dump))
            ratio(f"fix 1000 {profile}, against explain", fix.seconds, explain.seconds, 10)

    def engine(self) -> None:
        large, waiting = running(self.data, 5000, "heavy"), pending(self.data, 30000)
        program: Command = [self.build / "bin/engine_bench", "--benchmark_format=json"]
        output = subprocess.check_output([*program, large.path, waiting.path])
        runs = json.loads(output)["benchmarks"]
        took = {run["name"].partition("/")[0]: run["real_time"] for run in runs}
        work = "one pod of 150000 changes, against a full decision"
        ratio(work, took["one pod changes"], took["full decision"], 1 / 50, "ms")
        work = "scale-up plan for 30000 pods, against reading them"
        ratio(work, took["scale-up plan"], took["reading pending pods"], 1, "ms")

    def churn(self) -> None:
        simulate: Command = [self.build / "ebb", "simulate", CHURN]
        short, long = self.costs([*simulate, "--for=15m"], [*simulate, "--for=75m"])
        work = "memory after a further hour of simulated churn"
        ratio(work, long.mebibytes, short.mebibytes, 1.05, "MiB")

    def static(self) -> None:
        """Needs `make dist`, so it is run only when asked for."""
        arch = "arm64" if platform.machine() == "aarch64" else "amd64"
        program = self.build / "release" / arch / "kubectl-ebb"
        works: dict[str, Command] = {
            "explain 5000 heavy": self.ebb("explain", running(self.data, 5000, "heavy")),
            "explain 1000 as YAML": self.ebb("explain", running(self.data, 1000, "plain", "yaml")),
            "fix 1000 heavy": self.ebb("fix", running(self.data, 1000, "heavy")),
            "simulate": [self.build / "ebb", "simulate", CHURN, "--for=15m"],
        }
        for name, command in works.items():
            static, default = self.costs([program, *command[1:]], command)
            ratio(f"{name}, static against default", static.seconds, default.seconds, 1.05)
            ratio("  memory", static.mebibytes, default.mebibytes, None, "MiB")


PARTS = ("explain", "yaml", "growth", "profiles", "karpenter", "fix", "engine", "churn")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder that holds ebb and bin/only_read")
    parser.add_argument("--only", action="append", choices=(*PARTS, "static"),
                        help="may be repeated")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--dump", type=Path, help="only explain this JSON list, against reading")
    arguments = parser.parse_args()
    bench = Bench(arguments.build.resolve(), arguments.rounds)
    if arguments.dump:
        dump = Dump(arguments.dump, ["--node-group-label=pool"])
        bench.against_reading(arguments.dump.name, dump)
        return
    for part in arguments.only or PARTS:
        getattr(bench, part)()


if __name__ == "__main__":
    main()
