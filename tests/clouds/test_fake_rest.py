"""The fakes of GCE and Azure, against what the real clouds have answered and published."""

import http.client
import json
import subprocess
import time
import uuid
from urllib.parse import urlencode

import pytest

import fake_azure_judge
import fake_gce_judge
import signed_jwt
from fake_azure import VERSION, FakeAzure
from fake_azure_resources import compute_id
from fake_gce import FakeGce
from fake_gce_sign_in import ACCOUNT, GRANT, PROJECT
from fake_state import Shortage, State
from json_schema import published, shape

needs_published = pytest.mark.skipif(
    published("gce/discovery.json") is None, reason="needs ../shared"
)
PROJECT_PATH = f"/compute/v1/projects/{PROJECT}"
ZONE = f"{PROJECT_PATH}/zones/{FakeGce.zone}"
MIG = f"{ZONE}/instanceGroupManagers/lab-a"


def serve(cloud):
    yield cloud
    cloud.close()
    assert cloud.complaints == []


@pytest.fixture
def gce(tmp_path):
    yield from serve(FakeGce(tmp_path))


@pytest.fixture
def azure(tmp_path):
    yield from serve(FakeAzure(tmp_path))


def ask(cloud, verb, target, body=None, headers=None):
    usual = {"Authorization": f"Bearer {cloud.issue_token()}", "Content-Type": "application/json"}
    text = json.dumps(body) if isinstance(body, dict) else body
    connection = http.client.HTTPConnection(cloud.address, timeout=120)
    connection.request(verb, target.removeprefix(cloud.url), text, usual | (headers or {}))
    answer = connection.getresponse()
    answer.json = json.loads(answer.read() or "null")
    connection.close()
    return answer


def arm(azure, verb, path, body=None, headers=None, query=""):
    target = f"{compute_id('virtualMachineScaleSets' + path)}?api-version={VERSION}{query}"
    return ask(azure, verb, target, body, headers)


def resize(azure, capacity, headers=None):
    return arm(azure, "PATCH", "/a", {"sku": {"capacity": capacity}}, headers)


def outcome(azure, accepted):
    return ask(azure, "GET", accepted.headers["Azure-AsyncOperation"]).json


def assert_alike(ours, recorded, unrecorded=()):
    """Each leaf of ours was recorded with that type, but those named in `unrecorded`."""
    real = set().union(*map(shape, recorded))
    assert real
    assert {leaf for leaf in shape(ours) - real if not any(u in leaf for u in unrecorded)} == set()


@needs_published
def test_gce_answers_are_shaped_like_the_recordings(gce):
    def recorded(schema):
        return [one["body"] for one in published("gce/recorded.json") if one["schema"] == schema]

    full, empty = recorded("InstanceGroupManagerList")
    assert shape(ask(gce, "GET", f"{ZONE}/instanceGroupManagers").json) == shape(empty)
    assert shape(ask(gce, "GET", MIG).json) == shape(*recorded(None))
    gce.add("a", target=1)
    assert_alike(ask(gce, "GET", MIG).json, full["items"] + recorded("InstanceGroupManager"))
    template = ask(gce, "GET", f"{PROJECT_PATH}/global/instanceTemplates/a").json
    assert_alike(template, recorded("InstanceTemplate"), ["metadata.items", "provisioningModel"])
    operation = ask(gce, "POST", f"{MIG}/resize?size=2").json
    assert shape(operation) == shape(*recorded("Operation")) | {".zone:str"}


@needs_published
def test_azure_answers_are_shaped_like_the_recordings(azure):
    exchanges = published("azure/recorded.json")

    def recorded(schema):
        return [one["body"] for one in exchanges if one["schema"] == schema and one["body"]]

    azure.add("a", target=1, zones=["0"])
    sets = recorded("VirtualMachineScaleSetListResult")
    assert_alike(arm(azure, "GET", "").json, sets, [".tags.", "linuxConfiguration"])
    members = arm(azure, "GET", "/a/virtualMachines", query="&$expand=instanceView").json
    view = members["value"][0]["properties"].pop("instanceView")
    assert_alike(view, recorded("VirtualMachineScaleSetVMInstanceView"))
    assert_alike(members, recorded("VirtualMachineScaleSetVMListResult"))
    accepted = resize(azure, 2)
    azure.settle()
    assert shape(outcome(azure, accepted)) == shape(recorded(None)[0])
    errors = {(e["status"], e["body"]["error"]["code"]) for e in exchanges if e["status"] >= 400}
    for refused in (arm(azure, "GET", "/b"), resize(azure, 3, {"If-Match": "invalid"})):
        assert (refused.status, refused.json["error"]["code"]) in errors
        assert_alike(refused.json, recorded("CloudError"))


@needs_published
@pytest.mark.parametrize(
    "verb, path, query, body, answer, fault",
    [
        ("GET", f"{MIG}/listManagedInstances", {}, {}, {}, "no method"),
        ("POST", f"{MIG}/resize", {}, {}, {}, "needs size"),
        ("POST", f"{MIG}/resize", {"size": "x"}, {}, {}, "size cannot be"),
        ("GET", MIG, {"requestID": "x"}, {}, {}, "no parameter requestID"),
        ("POST", f"{MIG}/createInstances", {}, {"instances": ["x"]}, {}, "is no object"),
        ("GET", MIG, {}, {}, {"id": 7}, "is no string"),
        ("GET", MIG, {}, {}, {"status": {"stable": True}}, "stable is not a field"),
        ("POST", compute_id("virtualMachineScaleSets/a/delete"), {}, {}, "", "Ids is missing"),
        ("GET", compute_id("virtualMachines"), {}, {}, {"value": [{}]}, "location is missing"),
    ],
)
def test_the_judges_find_fault(verb, path, query, body, answer, fault):
    judge = fake_gce_judge.judge if path.startswith(MIG) else fake_azure_judge.judge
    (found,) = judge(verb, path, query, body, 200, answer)
    assert fault in found


def test_gce_serves_the_reads_of_cluster_autoscaler(gce):
    gce.add("a", gpus=1)
    gce.add("b", discoverable=False)
    found = ask(gce, "GET", f"{ZONE}/instanceGroups?{urlencode({'filter': 'name eq ^lab-.+'})}")
    assert [one["selfLink"] for one in found.json["items"]] == [gce.group_id("a")]
    assert len(ask(gce, "GET", f"{ZONE}/machineTypes").json["items"]) == 2
    assert len(ask(gce, "GET", f"{PROJECT_PATH}/regions/{gce.region}").json["zones"]) == 4


def test_gce_ignores_a_repeated_request_and_fails_a_repeated_name(gce):
    group = gce.add("a", shortage=Shortage.STOCK)
    body, once = {"instances": [{"name": "x"}]}, f"{MIG}/createInstances?requestId={uuid.uuid4()}"
    assert ask(gce, "POST", once, body).json["name"] == ask(gce, "POST", once, body).json["name"]
    again = ask(gce, "POST", f"{MIG}/createInstances", body).json
    assert "error" not in again
    assert "error" in ask(gce, "POST", f"{ZONE}/operations/{again['name']}/wait").json
    gce.settle()
    (failed,) = ask(gce, "POST", f"{MIG}/listManagedInstances").json["managedInstances"]
    assert gce.words[Shortage.STOCK] in failed["lastAttempt"]["errors"]["errors"][0]["message"]
    for _ in range(2):
        doomed = {"instances": [failed["instance"]], "skipInstancesOnValidationError": True}
        ask(gce, "POST", f"{MIG}/deleteInstances", doomed)
    assert (group.bought, group.target) == (1, 0)


def test_gce_creates_nothing_by_name_where_updates_rename(gce):
    group = gce.add("a", extra={"updatePolicy": {"type": "PROACTIVE"}})
    ask(gce, "POST", f"{MIG}/createInstances", {"instances": [{"name": "x"}]})
    assert gce.operations[0]["error"]["errors"][0]["code"] == "CONDITION_NOT_MET"
    assert group.target == 0


def test_gce_makes_a_preempted_machine_anew(gce):
    (machine,) = gce.add("a", target=1, spot=True).machines
    gce.preempt(machine)
    gce.step()
    (listed,) = ask(gce, "POST", f"{MIG}/listManagedInstances").json["managedInstances"]
    assert (listed["name"], listed["currentAction"]) == (machine.name, "RECREATING")
    (notice,) = ask(gce, "GET", f"{ZONE}/operations").json["items"]
    assert notice["operationType"] == "compute.instances.preempted"
    gce.settle()
    assert machine.state == State.RUNNING


def test_gce_checks_a_signed_token(gce, tmp_path):
    (tmp_path / "key").write_text(json.loads(gce.sign_in.key_file().read_text())["private_key"])
    now = int(time.time())
    claims = {"iss": ACCOUNT, "aud": f"{gce.url}/token", "iat": now, "exp": now + 3600}
    claims["scope"] = "https://www.googleapis.com/auth/compute"

    def status(digest="-sha256", **changes):
        parts = ({"alg": "RS256"}, claims | changes)
        signed = ".".join(signed_jwt.encoded(json.dumps(part).encode()) for part in parts)
        sign = ["openssl", "dgst", digest, "-sign", tmp_path / "key"]
        signature = signed_jwt.encoded(subprocess.check_output(sign, input=signed.encode()))
        form = urlencode({"grant_type": f"{GRANT}jwt-bearer", "assertion": f"{signed}.{signature}"})
        kind = {"Content-Type": "application/x-www-form-urlencoded"}
        return ask(gce, "POST", "/token", form, kind).status

    assert status() == 200
    assert {status("-sha512"), status(aud="x"), status(exp=now - 1), status(scope="x")} == {400}


@pytest.mark.parametrize("kept", [True, False])
def test_azure_fails_the_operation_on_a_stock_out(azure, kept):
    azure.keeps_failed_machines = kept
    group = azure.add("a", shortage=Shortage.STOCK, stock=1)
    first, second = resize(azure, 1), resize(azure, 2)
    assert [outcome(azure, one)["status"] for one in (first, second)] == ["Canceled", "InProgress"]
    azure.settle()
    assert outcome(azure, second)["error"]["code"] == "ZonalAllocationFailed"
    members = arm(azure, "GET", "/a/virtualMachines", query="&$expand=instanceView").json["value"]
    assert len(members) == group.target == 1 + kept


def test_azure_deletes_a_whole_batch_or_nothing(azure):
    azure.lowers_capacity_late = True
    name = azure.add("a", target=2, flexible=True).machines[0].name
    assert arm(azure, "POST", "/a/delete", {"instanceIds": [name, "gone"]}).status == 400
    assert arm(azure, "POST", "/a/delete", {"instanceIds": [name]}).status == 202
    assert arm(azure, "GET", "/a").json["sku"]["capacity"] == 2
    azure.settle()
    assert arm(azure, "GET", "/a").json["sku"]["capacity"] == 1
    listed = ask(azure, "GET", f"{compute_id('virtualMachines')}?api-version={VERSION}").json
    assert len(listed["value"]) == 1


def test_azure_allows_twelve_updates_and_then_four_a_minute(azure):
    azure.metered = True
    azure.add("a")
    assert [resize(azure, 1).status for _ in range(13)] == [200] * 12 + [429]
    azure.pass_minute()
    assert [resize(azure, 1).status for _ in range(5)] == [200] * 4 + [429]


def test_azure_links_its_pages(azure):
    azure.page_size = 1
    azure.add("a", gpus=1)
    skus = compute_id("skus").replace("/resourceGroups/MC_lab_eastus", "")
    first = ask(azure, "GET", f"{skus}?api-version=2021-07-01").json
    assert ask(azure, "GET", first["nextLink"]).json["value"][0]["name"] == azure.gpu_type
