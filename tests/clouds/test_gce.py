"""How gce finds groups, signs in, and writes."""

import json
import math
import re

import pytest
import yaml

from driver import CallError
from fake import Kind, Trouble
from fake_gce_resources import LINK
from fake_gce_sign_in import ACCOUNT, PROJECT
from fake_state import Shortage, State
from manual import block

CREATE = "instanceGroupManagers.createInstances"
DELETE = "instanceGroupManagers.deleteInstances"
KEY = "GOOGLE_APPLICATION_CREDENTIALS"


@pytest.fixture
def group(gce):
    return gce.add("web", target=2)


@pytest.fixture
def web(gce, group):
    return gce.group_id("web")


def ready(provider):
    provider.refresh()
    return provider


def found(provider):
    groups = provider.refresh()["groups"]
    return {name.rpartition("/")[2]: (one["min"], one["max"]) for name, one in groups.items()}


def config(gce, text):
    return gce.write_file("gce.conf", f"[global]\n{text}\n")


def test_discovery_keeps_to_its_zone_unless_regional(gce, connect):
    gce.add("a")
    gce.add("b", zones=["us-central1-b"])
    gce.add("spread", zones=gce.zones[:2])
    assert list(found(connect(gce))) == ["lab-a"]
    assert list(found(connect(gce, regional=True))) == ["lab-a", "lab-b"]
    gce.calls.clear()
    file = config(gce, f"project-id = {PROJECT}\nlocal-zone = us-central1-b\ntoken-url = nil")
    assert list(found(connect(gce, cloud_config=file))) == ["lab-b"]
    assert gce.called("metadata") == []


def test_specs_add_up_and_a_named_group_wins(gce, connect):
    for name in ("a1", "a2", "b1", "b", "c1"):
        gce.add(name)
    url = gce.group_id("a2").replace("www.googleapis.com/compute/v1", "x.example/compute/beta")
    specs = ["mig:namePrefix=lab-a,min=1,max=2", "mig:namePrefix=lab-[ab],max=3"]
    limits = found(connect(gce, discovery=specs, nodes=[f"0:9:{url}"]))
    assert limits == {"lab-a1": (1, 2), "lab-a2": (0, 9), "lab-b1": (0, 3)}


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"discovery": []}, "gce needs --nodes"),
        ({"discovery": ["asg:tag=a"]}, "gce takes mig:namePrefix"),
        ({"discovery": ["mig:max=1"]}, "namePrefix is missing"),
        ({"discovery": ["mig:namePrefix=a"]}, "max must be at least 1"),
        ({"discovery": ["mig:namePrefix=(,max=1"]}, "not a regular expression"),
        ({"discovery": ["mig:namePrefix=a,most=1"]}, '"most=1" is not'),
        ({"nodes": ["0:1:web"]}, '--nodes: "web" is not https://'),
        ({"cloud_config": "/no/such.conf"}, "--cloud-config: .*/no/such.conf"),
    ],
)
def test_a_wrong_flag_is_refused_before_any_call(gce, connect, settings, words):
    with pytest.raises(CallError, match=f"BadInput: .*{words}"):
        connect(gce, **settings)
    assert gce.calls == []


@pytest.mark.parametrize(
    ("source", "calls"),
    [
        ("metadata", ["metadata.token"]),
        ("key", ["oauth2.token"]),
        ("federation", ["sts.token"]),
        ("impersonation", ["sts.token", "generateAccessToken"]),
        ("token-url", ["metadata.token", "token-url"]),
    ],
)
def test_it_signs_in_once_and_again_when_revoked(gce, web, connect, source, calls):
    settings = {}
    if source == "key":
        settings["env"] = {KEY: str(gce.sign_in.key_file())}
    elif source == "token-url":
        body = json.dumps(json.dumps({"key": gce.secret("body")}))
        text = f"token-url = {gce.url}/token-url\ntoken-body = {body}"
        settings["cloud_config"] = config(gce, text)
    elif source != "metadata":
        settings["env"] = {KEY: str(gce.sign_in.federation_file(source == "impersonation"))}
    provider = ready(ready(connect(gce, nodes=[f"0:5:{web}"], **settings)))
    gce.expire_tokens()
    provider.grow(web, 2, 3)
    assert [call.action for call in gce.called(Kind.SIGN_IN)] == calls * 2
    if source == "token-url":
        assert gce.called(source)[0].request.body.decode() == json.loads(body)


def test_a_key_that_is_refused_can_be_replaced_in_place(gce, web, connect):
    file = gce.sign_in.key_file()
    good = file.read_text()
    file.write_text(good.replace("ebb@", "gone@"))
    provider = connect(gce, env={KEY: str(file)})
    with pytest.raises(CallError, match=r"Refused: .*invalid_grant.*account not found"):
        provider.refresh()
    file.write_text(good)
    assert provider.group(web)["target"] == 2


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"type": "authorized_user"}, "neither service_account nor external_account"),
        ({"client_email": ""}, "client_email is missing"),
        ({"private_key": "dummy"}, "private_key is not an RSA key"),
    ],
)
def test_a_key_that_cannot_work_is_refused(gce, connect, change, words):
    file = gce.sign_in.key_file()
    file.write_text(json.dumps(json.loads(file.read_text()) | change))
    with pytest.raises(CallError, match=f"BadInput: .*{KEY}: {file}: .*{words}"):
        connect(gce, env={KEY: str(file)})


def test_a_survey_names_the_account_and_the_missing_rights(gce, group, connect):
    gce.denied = {"compute.instanceGroupManagers.update", "compute.zoneOperations.list"}
    answer = connect(gce, survey=True).answers[0]
    assert all(word in answer for word in (ACCOUNT, "only the zone us-central1-a", *gce.denied))
    assert "compute.instanceTemplates.get" not in answer
    assert gce.writes() == []


def test_the_manuals_role_is_all_that_is_used(gce, group, web, connect):
    gce.add("spread", zones=gce.zones[:2])
    spread = gce.group_id("spread")
    provider = connect(gce, regional=True, discovery=[gce.discovery()], nodes=[f"0:5:{spread}"])
    ready(provider).grow(spread, 0, 2)
    provider.grow(web, 2, 3)
    gce.settle()
    provider.delete(web, gce.nodes("pool=web")[0])
    provider.delete(spread, gce.nodes("pool=spread")[0])
    assert [one.target for one in gce.groups.values()] == [2, 1]
    role = yaml.safe_load(block("gce.md", "yaml"))
    assert {call.right for call in gce.calls if call.right} == set(role["includedPermissions"])


@pytest.mark.parametrize(
    ("extra", "words"),
    [
        ({"status": {"autoscaler": f"{LINK}/regions/r/autoscalers/rival"}}, "autoscaler rival"),
        ({"updatePolicy": {"instanceRedistributionType": None}}, "rebalances its zones"),
        ({"updatePolicy": {"type": "PROACTIVE"}}, "OPPORTUNISTIC"),
    ],
)
def test_a_group_that_cannot_be_scaled_safely_is_left_alone(gce, connect, extra, words):
    group = gce.add("web", target=2, zones=gce.zones[:2])
    provider = ready(connect(gce, nodes=gce.node_specs()))
    group.extra = extra
    with pytest.raises(CallError, match=words):
        provider.delete(gce.group_id("web"), gce.nodes()[0])
    inventory = provider.refresh()
    assert (inventory["groups"], gce.writes()) == ({}, [])
    assert words in inventory["warnings"][0]


def test_only_the_standby_pool_is_left_out_of_the_list(gce, connect):
    group = gce.add("web", target=3, extra={"targetSize": 2, "targetStoppedSize": 1})
    for machine in group.machines[1:]:
        machine.extra = {"instanceStatus": "TERMINATED"}
    shown = connect(gce).group(gce.group_id("web"))
    assert (shown["target"], len(shown["instances"])) == (2, 2)


def test_a_size_above_the_list_is_never_lowered(gce, group, web, connect):
    group.extra["targetSize"] = 3
    with pytest.raises(CallError, match="would let Compute Engine choose"):
        ready(connect(gce)).abandon(web, 3, 2)
    assert gce.writes() == []


def test_settings_that_fight_are_warned_of(gce, connect):
    gce.add("calm")
    gce.add("gke-pool", discoverable=False)
    gce.add("healed", extra={"autoHealingPolicies": [{"healthCheck": "global/healthChecks/a"}]})
    gce.add("standby", extra={"targetStoppedSize": 1})
    rolling = {"updatePolicy": {"type": "PROACTIVE", "replacementMethod": "RECREATE"}}
    gce.add("rolling", extra=rolling | {"status": {"versionTarget": {"isReached": False}}})
    gce.add("spread", zones=gce.zones[:2])
    inventory = connect(gce, nodes=[f"0:5:{gce.group_id(name)}" for name in gce.groups]).refresh()
    expected = [
        "gke-pool: .*GKE node pool",
        "healed: autohealing",
        "standby: .*standby pool",
        "rolling: .*OPPORTUNISTIC",
        "spread: it chooses the zone",
    ]
    assert [sum(bool(re.search(e, w)) for w in inventory["warnings"]) for e in expected] == [1] * 5
    assert len(inventory["warnings"]) == len(expected)
    held = [name for name, one in inventory["groups"].items() if one["rollingOut"]]
    assert held == [gce.group_id("rolling")]


def test_a_new_leader_does_not_buy_what_reads_hide(gce, group, web, connect):
    with gce.lagging():
        ready(connect(gce)).grow(web, 2, 4)
        with pytest.raises(CallError, match=r"Conflict: .*no read shows yet"):
            ready(connect(gce)).grow(web, 2, 4)
    ready(connect(gce)).grow(web, 4, 5)
    assert group.bought == 5


def test_a_new_leader_waits_for_an_operation_that_runs(gce, group, web, connect):
    gce.holds_operations = True
    first = ready(connect(gce))
    first.grow(web, 2, 4)
    assert first.group(web)["target"] == 4
    with pytest.raises(CallError, match="Busy"):
        ready(connect(gce)).grow(web, 2, 4)
    gce.finish_operations()
    assert group.bought == 4


@pytest.mark.parametrize("to", [4, 5])
def test_two_leaders_that_see_one_state_buy_once(gce, group, web, connect, to):
    old, new = ready(connect(gce)), ready(connect(gce))
    gate = gce.hold("zoneOperations.list")
    old.call("grow", group=web, start=2, end=to, **{"async": True})
    gate.await_hit()
    new.grow(web, 2, 4)
    gate.end()
    if to == 4:
        old.call("await")
    else:
        with pytest.raises(CallError, match="Conflict"):
            old.call("await")
    assert (len(gce.called(CREATE)), group.bought) == (2, 4)


@pytest.mark.parametrize("denied", [set(), {"compute.zoneOperations.list"}])
def test_a_group_that_comes_back_to_zero_gets_new_machines(gce, connect, denied):
    group, web, names = gce.add("web"), gce.group_id("web"), set()
    gce.denied = denied
    for _ in range(3):
        ready(connect(gce)).grow(web, 0, 2)
        gce.settle()
        names |= {machine.name for machine in group.machines}
        ready(connect(gce)).delete(web, *gce.nodes())
        gce.settle()
    assert (len(names), gce.writes()) == (6, [CREATE, DELETE] * 3)


@pytest.mark.parametrize("base", ["vm-###[7]", "a" * 58])
def test_a_large_raise_is_made_in_batches_of_valid_names(gce, connect, base):
    gce.add("web", maximum=2000, extra={"baseInstanceName": base})
    names = set()
    gce.create = lambda _, name: names.add(name)
    ready(connect(gce)).grow(gce.group_id("web"), 0, 1001)
    assert (len(names), gce.writes()) == (1001, [CREATE] * 2)


def test_an_operation_that_fails_is_told_and_may_be_tried_again(gce, group, web, connect):
    provider = ready(connect(gce))
    gce.operation_errors.append(("QUOTA_EXCEEDED", "Quota 'GPUS' exceeded."))
    with pytest.raises(CallError, match=r"OutOfCapacity: .*Quota 'GPUS' exceeded"):
        provider.grow(web, 2, 3)
    provider.grow(web, 2, 3)
    assert group.bought == 3


def test_an_operation_that_fails_late_is_told_by_the_next_refresh(gce, group, web, connect):
    provider = ready(connect(gce, cache_ttl_ms=-1))
    gce.holds_operations = True
    gce.operation_errors.append(("QUOTA_EXCEEDED", "Quota 'GPUS' exceeded."))
    provider.grow(web, 2, 3)
    provider.refresh()
    gce.finish_operations()
    (failed,) = [one for one in provider.group(web)["instances"] if one["error"]]
    assert failed["outOfCapacity"] and "Quota 'GPUS' exceeded" in failed["error"]
    provider.delete(web, failed["id"])
    assert (provider.group(web)["target"], gce.writes()) == (2, [CREATE])


def test_throttling_is_no_missing_right(gce, group, connect):
    gce.fail(Kind.READ, Trouble.THROTTLED, math.inf)
    with pytest.raises(CallError, match=r"Throttled: .*rateLimitExceeded"):
        connect(gce).refresh()


def test_errors_count_only_while_a_machine_is_being_made(gce, connect):
    cases = [
        ("CREATING", None, "ZONE_RESOURCE_POOL_EXHAUSTED_WITH_DETAILS", ("creating", True, True)),
        ("RECREATING", None, "GPU_QUOTA_EXCEEDED", ("creating", True, True)),
        ("CREATING_WITHOUT_RETRIES", "STAGING", "IP_SPACE_EXHAUSTED", ("creating", True, False)),
        ("CREATING", "RUNNING", "QUOTA_EXCEEDED", ("creating", False, False)),
        ("VERIFYING", "RUNNING", "QUOTA_EXCEEDED", ("running", False, False)),
        ("ABANDONING", "RUNNING", "QUOTA_EXCEEDED", ("deleting", False, False)),
    ]
    group = gce.add("web", target=len(cases), maximum=9)
    for machine, (action, status, code, _) in zip(group.machines, cases):
        attempt = {"errors": {"errors": [{"code": code, "message": "why"}]}}
        machine.extra = {"currentAction": action, "instanceStatus": status, "lastAttempt": attempt}
    listed = connect(gce).group(gce.group_id("web"))["instances"]
    shown = [(one["state"], bool(one["error"]), one["outOfCapacity"]) for one in listed]
    assert shown == [case[3] for case in cases]


def test_a_preempted_machine_comes_back_under_its_name(gce, connect):
    group, spot = gce.add("spot", target=2, spot=True), gce.group_id("spot")
    provider, nodes = ready(connect(gce)), gce.nodes()
    taken, crashed = group.machines
    gce.preempt(taken)
    crashed.state, crashed.node = State.STOPPED, None
    (told,) = provider.call("refresh", nodes=nodes)["interruptions"]
    assert taken.name in str(told) and "Instance was preempted" in str(told)
    gce.step()
    assert [one["state"] for one in provider.group(spot)["instances"]] == ["creating"] * 2
    gce.settle()
    assert provider.group(spot)["nodes"] == [taken.name, crashed.name]
    assert gce.writes() == []


def test_a_repair_that_finds_no_stock_is_told(gce, connect):
    group = gce.add("spot", target=1, spot=True)
    provider = ready(connect(gce))
    group.shortage = Shortage.STOCK
    gce.preempt(group.machines[0])
    gce.settle()
    (failed,) = provider.group(gce.group_id("spot"))["instances"]
    assert failed["outOfCapacity"] and gce.words[Shortage.STOCK] in failed["error"]
