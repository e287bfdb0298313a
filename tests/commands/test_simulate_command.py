"""`ebb simulate`: the demo, its inputs and outputs, and the fault seeds."""

import json
import re
import shlex
import subprocess
from pathlib import Path

import pytest

from dumps import two_nodes
from manual import block

ROOT = Path(__file__).resolve().parents[2]
HEADER = "apiVersion: ebb/v1\nkind: Scenario\n"
# Its leader sleeps through a scale-down, and without a Lease nothing replaces it.
UNSETTLED = f"""{HEADER}duration: 10m
settle: true
groups: [{{name: workers, max: 3, size: 1, cpu: 4, memory: 16Gi}}]
faults: [{{kind: pause, at: 1m}}]
"""


def sizes(answer):
    return {group["name"]: group["size"] for group in answer["groups"]}


def test_500_fault_seeds_break_no_rule(ebb):
    done = ebb("simulate", "random", "--runs=500", "-o", "json")
    runs = json.loads(done.stdout)
    assert runs["failures"] == []
    assert min(runs[what] for what in ("faults", "scaleUps", "removals", "evictions")) > 1000
    assert done.returncode == 0


BY_COST = ["--consolidation=cost"]


@pytest.mark.parametrize(
    ("seed", "flags"),
    [
        pytest.param(3522, [], id="a leader dies before it stores the start of a removal"),
        pytest.param(17632, [], id="leaders with skewed clocks and a wrong deletion"),
        pytest.param(3520, [], id="a dead node that the provider does not list"),
        pytest.param(3984, [], id="a pod lands on a node that cannot be drained"),
        pytest.param(4933, [], id="an unlisted node awaits its GPUs"),
        pytest.param(8293, [], id="a closed node's removal waits for the provider"),
        pytest.param(15510, [], id="a nominated pod with anti-affinity fits a closed node"),
        pytest.param(12808, [], id="a replacement has room for the pending pods"),
        pytest.param(5763, BY_COST, id="a late raise hides a wrong deletion"),
        pytest.param(7181, BY_COST, id="Jobs queue for an unneeded node"),
        pytest.param(15573, BY_COST, id="a renewal needs the room of a stuck deletion"),
        pytest.param(17301, BY_COST, id="a pod lands on a machine that is being deleted"),
    ],
)
def test_a_rare_seed_breaks_no_rule(ebb, seed, flags):
    assert ebb.json("simulate", "random", f"--seed={seed}", *flags)["violations"] == []


def test_the_demo_grows_sticks_with_a_reason_and_reaches_zero(ebb):
    done = ebb("simulate")
    story = [
        "workers grows from 0 to 3",
        "workers is at 1",
        "PodDisruptionBudget shop/checkout",
        "workers is at 0",
        "No safety rule was broken",
    ]
    assert re.search(".*".join(story), done.stdout, re.DOTALL)
    assert max(len(line) for line in done.stdout.splitlines()) <= 100
    assert (done.returncode, done.stderr) == (0, "")


def test_json_has_the_fields_of_the_contract_and_they_add_up(ebb):
    answer = ebb.json("simulate")
    assert (answer["apiVersion"], answer["kind"]) == ("ebb/v1", "Simulation")
    assert sizes(answer) == {"system": 1, "workers": 0}
    assert (answer["evictions"], answer["violations"]) == (1, [])
    system, workers = (group["nodeHours"] for group in answer["groups"])
    assert system == 1.5
    assert answer["nodeHours"] == pytest.approx(system + workers, abs=0.01)
    assert answer["coreHours"] == pytest.approx(2 * system + 8 * workers, abs=0.01)
    assert answer["cost"] == pytest.approx(0.10 * system + 0.38 * workers, abs=0.01)
    # Six pods wait for nodes that boot in about 90 seconds.
    assert 6 * 80 < answer["pendingPodSeconds"] < 6 * 100
    assert [event["event"] for event in answer["timeline"]].count("NodeRemoved") == 3


@pytest.mark.parametrize("arguments", [("web", "--for=12h"), ("random", "--trace")])
def test_a_seed_gives_the_same_bytes_on_any_number_of_threads(ebb, arguments):
    def output(*flags):
        done = ebb("simulate", *arguments, "-o", "json", *flags)
        return done.stdout + done.stderr

    first = output("--seed=7", "--threads=1")
    assert output("--seed=7", "--threads=4") == first
    assert output("--seed=8", "--threads=1") != first


def test_a_dump_is_played_with_the_flags_given(ebb, save):
    dump = save(two_nodes())
    assert sizes(ebb.json("simulate", "-f", dump)) == {"base": 1, "web": 0}
    held = ("simulate", "-f", dump, "--blocking-system-pod-distruption-timeout=100h")
    assert sizes(ebb.json(*held)) == {"base": 1, "web": 1}
    assert "changed nothing" in ebb(*held).stdout


def test_a_scenario_plays_on_top_of_a_dump(ebb, save):
    scenario = f"{HEADER}duration: 1h\nworkloads: [{{name: more, cpu: 3, replicas: 4}}]\n"
    done = ebb("simulate", "-", "-f", save(two_nodes("default")), "-o", "json", stdin=scenario)
    answer = json.loads(done.stdout)
    assert (sum(sizes(answer).values()), answer["pendingPods"]) == (5, 0)


def test_the_program_of_make_demo_prints_the_demo(ebb):
    demo = subprocess.check_output([ebb.path.with_name("ebb-demo")], text=True)
    assert demo == ebb("simulate").stdout


def test_a_figure_that_reads_as_zero_has_no_percentage(ebb):
    example = str(ROOT / "examples" / "cluster.json")
    text = ebb("simulate", "-f", example, "--compare=--consolidation=cost").stdout
    assert re.search(r"Pod-hours waiting +0\.0 +0\.0\n", text)


def test_two_policies_meet_the_same_workload(ebb):
    other = "--scale-down-enabled=false"
    both = ebb.json("simulate", "demo", f"--compare={other}")
    (compared,) = both["compared"]
    assert (sizes(both)["workers"], sizes(compared)["workers"]) == (0, 3)
    assert compared["timeline"] == ebb.json("simulate", "demo", other)["timeline"]
    text = ebb("simulate", "demo", f"--compare={other}").stdout
    assert f"Policy 2: {other}" in text
    assert re.search(r"Cost +[\d.]+ +[\d.]+ \(\+\d+%\)", text)


def test_the_cost_policy_brings_its_timers_unless_they_are_given(ebb):
    def hours(*flags):
        scenario = f"{HEADER}groups: [{{name: a, max: 1, size: 1, cpu: 4, memory: 8Gi}}]\n"
        answer = json.loads(ebb("simulate", "-", "-o", "json", *flags, stdin=scenario).stdout)
        return [run["nodeHours"] for run in (answer, *answer.get("compared", []))]

    cost, off = hours("--consolidation=cost", "--compare=--consolidation=off")
    assert cost < 0.05 and off > 0.16
    assert hours("--compare=--consolidation=cost") == [off, cost]
    assert hours("--scale-down-unneeded-time=10m", "--consolidation=cost") == [off]


def test_the_page_stands_alone_and_escapes_the_scenario(ebb):
    scenario = ebb("simulate", "demo", "--print").stdout.replace("ebb's own", "<b>ebb's</b> own")
    page = ebb("simulate", "-", "-o", "html", stdin=scenario).stdout
    assert page.count("<polyline") == 4
    assert "<b>" not in page and "own controller" in page
    assert not re.search(r'(src|href)="http', page)


def test_a_violation_prints_the_command_that_replays_it(ebb, tmp_path):
    path = tmp_path / "a scenario.yaml"
    path.write_text(UNSETTLED)
    done = ebb("simulate", path, "--runs=2", "--seed=5", "--scale-down-unneeded-time=5m")
    assert done.returncode == 1
    assert "workers-1 stays, though it is empty" in done.stdout
    command = shlex.split(re.findall("Replay: (.*)", done.stdout)[1])
    assert {"--seed=6", "--scale-down-unneeded-time=5m"} <= set(command)
    replayed = ebb(*command[1:])
    assert replayed.returncode == 1
    assert "VIOLATION" in replayed.stderr


def test_a_day_of_200_nodes_breaks_no_rule(ebb):
    answer = ebb.json("simulate", Path(__file__).parent / "scenarios" / "large.yaml", "--for=24h")
    assert sum(group["peakSize"] for group in answer["groups"]) >= 200


def test_the_scenario_in_the_manual_runs(ebb):
    scenario = block("simulating.md", "yaml")
    done = ebb("simulate", "-", stdin=scenario)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize(
    ("arguments", "stdin", "message"),
    [
        (["notebook"], "", 'did you mean "notebooks"?'),
        (["-"], "kind: List\nitems: []\n", "give a dump or a snapshot with -f"),
        (["-"], HEADER, "there is no group"),
        (["-"], f"{HEADER}groups: [{{name: a, max: 1, cpu: 1}}]", '"memory" is missing'),
        (["demo", "--for=0s"], "", "--for must be from 1s"),
        (["demo", "--price=wrkers=1"], "", 'no group "wrkers"'),
        (["demo", "--compare=--expandr=price"], "", "--expander"),
        (["demo", "--runs=2", "--trace"], "", "cannot be combined"),
    ],
)
def test_bad_input_gets_one_message_and_status_2(ebb, arguments, stdin, message):
    done = ebb("simulate", *arguments, stdin=stdin)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
