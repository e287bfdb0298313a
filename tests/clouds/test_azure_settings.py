"""How azure signs in, finds its scale sets, and tells of them."""

import json
import re

import pytest

from driver import CallError
from fake import Kind
from fake_aks import AGENT_POOLS, FakeAks
from fake_azure_resources import TEMPLATE, set_id
from fake_azure_sign_in import CLIENT, RESOURCE_GROUP, SUBSCRIPTION, TENANT
from manual import block

SETS = "Microsoft.Compute/virtualMachineScaleSets"
AKS = {"aks-managed-poolName": "web"}
MIB = 2**20


def amount(text):
    number, unit = re.fullmatch(r"(\d+)(\w*)", text).groups()
    return int(number) * {"": 1, "Ki": 2**10, "Mi": MIB, "Gi": 2**30}[unit]


def profile(**fields):
    return {"properties": {"virtualMachineProfile": fields}}


@pytest.fixture
def azure(fakes):
    return fakes(FakeAks)


@pytest.fixture
def described(azure, connect):
    """Adds a scale set, and gives what the provider makes of it."""

    def describe(name="web", **fields):
        azure.add(name, **fields)
        return connect(azure, nodes=[f"0:5:{name}"]).group(name)

    return describe


@pytest.mark.parametrize("method", ["secret", "federated", "managed"])
def test_each_kind_of_credential_signs_in_once(azure, connect, method):
    azure.sign_in.method = method
    azure.add("web")
    provider = connect(azure)
    provider.grow("web", 0, 1)
    assert provider.group("web")["target"] == 1
    (call,) = azure.called(Kind.SIGN_IN)
    assert call.action == ("metadata.token" if method == "managed" else "login.token")


def test_the_federated_token_is_read_anew_for_each_sign_in(azure, connect):
    azure.sign_in.method = "federated"
    azure.add("web")
    provider = connect(azure)
    provider.refresh()
    azure.sign_in.federated_token = azure.secret("rotated")
    azure.write_file("federated-token", azure.sign_in.federated_token + "\n")
    azure.expire_tokens()
    assert list(provider.refresh()["groups"]) == ["web"]


def test_a_wrong_secret_is_told_in_azures_words(azure, connect):
    with pytest.raises(CallError, match="Refused: .*AADSTS7000215"):
        connect(azure, env={"ARM_CLIENT_SECRET": azure.secret("wrong")}).refresh()


def test_the_environment_wins_over_the_file_and_the_metadata_fills_in(azure, connect):
    azure.add("web")
    settings = {"resourceGroup": "other", "TenantID": TENANT, "aadClientId": CLIENT}
    settings["aadClientSecret"] = azure.sign_in.client_secret
    unset = ["ARM_TENANT_ID", "ARM_CLIENT_ID", "ARM_CLIENT_SECRET", "ARM_SUBSCRIPTION_ID"]
    file = azure.write_file("azure.json", json.dumps(settings))
    provider = connect(azure, env=dict.fromkeys(unset), cloud_config=file)
    assert list(provider.refresh()["groups"]) == ["web"]
    assert len(azure.called("metadata")) == 1


def test_what_it_cannot_do_is_refused_by_name(azure, connect):
    no_secret = {"ARM_CLIENT_SECRET": None}
    both = {f"ARM_USE_{kind}_IDENTITY_EXTENSION": "true" for kind in ("MANAGED", "WORKLOAD")}
    for settings, words in [
        ({"env": {"ARM_VM_TYPE": "standard"}}, 'ARM_VM_TYPE is "standard"'),
        ({"env": no_secret | {"ARM_CLIENT_CERT_PATH": "a.pfx"}}, "CERT_PATH is set.*certificate"),
        ({"env": no_secret}, "no credentials"),
        ({"env": both}, "both true"),
        ({"env": {"ARM_RESOURCE_GROUP": None}}, "needs ARM_RESOURCE_GROUP"),
        ({"env": {"AZURE_VMSS_CACHE_TTL": "1m"}}, "TTL is .* not a number of seconds"),
        ({"cloud_config": azure.write_file("bad.json", "[]")}, "bad.json is not a JSON object"),
        ({"discovery": ["asg:tag=a"]}, "azure takes label:"),
        ({"discovery": ["label:a"]}, '"a" is not KEY=VALUE'),
        ({"discovery": ["label:min=1"]}, "names no tag"),
        ({"discovery": ["label:a=b,min=3,max=2"]}, "min is above max"),
    ]:
        with pytest.raises(CallError, match=f"BadInput: .*{words}"):
            connect(azure, **settings)
    assert azure.calls == []


def test_the_token_goes_to_no_other_host(azure, fakes, connect):
    other = fakes("azure")
    azure.add("web", target=1)
    azure.link_url = other.url
    provider = connect(azure)
    provider.grow("web", 1, 2)
    assert provider.group("web")["target"] == 2
    azure.page_size = 1
    with pytest.raises(CallError):
        provider.grow("web", 2, 3)
    assert other.calls == []


def test_discovery_needs_every_tag_and_takes_limits_from_tags_first(azure, connect):
    tags = {"Team": "shop", "env": "live"}
    azure.add("own", minimum=1, maximum=3, tags=tags)
    azure.add("flag", tags=tags, extra={"tags": {"min": None, "max": None}})
    azure.add("half", tags={"Team": "shop"})
    azure.add("wrong", tags=tags | {"max": "many"})
    found = connect(azure, discovery=["label:team=shop,min=0,max=9", "label:env=live,max=7"])
    inventory = found.refresh()
    limits = {name: (one["min"], one["max"]) for name, one in inventory["groups"].items()}
    assert limits == {"own": (1, 3), "flag": (0, 7)}
    (warning,) = inventory["warnings"]
    assert "wrong" in warning and 'max is "many"' in warning


def test_a_set_is_named_in_any_case(azure, connect):
    azure.add("Web", target=1)
    provider = connect(azure, nodes=["0:3:WEB"])
    assert len(provider.group("WEB")["nodes"]) == 1
    provider.grow("WEB", 1, 2)
    assert azure.groups["Web"].target == 2


def test_settings_that_fight_the_autoscaler_are_warned_of(azure, connect):
    on = {"enabled": True}
    rivals = {
        "overprovision": True,
        "automaticRepairsPolicy": on,
        "spotRestorePolicy": on,
        "resiliencyPolicy": {"automaticZoneRebalancingPolicy": on},
    }
    group = azure.add("web", extra={"properties": rivals}, tags=AKS)
    azure.pools["web"] = {"enableAutoScaling": True}
    quiet = azure.add("quiet")
    for target, enabled in ((group, True), (quiet, False)):
        properties = {"enabled": enabled, "targetResourceUri": set_id(target).upper()}
        azure.autoscale_settings.append({"name": "by-cpu", "properties": properties})
    warnings = connect(azure).refresh()["warnings"]
    expected = ["overprovision", "rebalancing", "repairs", "restore", "AKS's own", "by-cpu"]
    assert [sum(word in warning for warning in warnings) for word in expected] == [1] * 6
    assert len(warnings) == 6


def test_the_manuals_role_is_enough_and_each_missing_right_is_found(azure, connect):
    role = json.loads(block("azure.md", "json"))
    azure.add("web", target=1, tags=AKS)
    azure.add("flex", target=1, flexible=True)
    provider = connect(azure)
    provider.refresh()
    provider.grow("flex", 1, 2)
    provider.delete("web", *azure.nodes("pool=web"))
    assert {call.right for call in azure.calls} - {"", AGENT_POOLS} <= set(role["Actions"])

    azure.calls.clear()
    azure.denied = {f"{SETS}/write", f"{SETS}/delete/action"}
    survey = connect(azure, survey=True).answers[0]
    assert all(word in survey for word in (*azure.denied, CLIENT, RESOURCE_GROUP, SUBSCRIPTION))
    assert f"{SETS}/read" not in survey and azure.writes() == []


def test_an_aks_template_has_its_reserves_pod_limit_and_marks(described):
    cards = [{"name": "nic", "properties": {"ipConfigurations": [{"name": "ip"}] * 31}}]
    template = described(
        spot=True,
        zones=["eastus-3", "eastus-2"],
        tags=AKS | {"aks-managed-orchestrator": "Kubernetes:1.33.3", "team": "shop"},
        extra=profile(networkProfile={"networkInterfaceConfigurations": cards}),
    )["template"]
    capacity, usable = template["status"]["capacity"], template["status"]["allocatable"]
    assert (usable["cpu"], usable["pods"]) == ("3860m", "30")
    assert amount(capacity["memory"]) - amount(usable["memory"]) == (20 * 30 + 50 + 100) * MIB
    assert 110 * 2**30 < amount(usable["ephemeral-storage"]) < 115 * 2**30
    priority = "kubernetes.azure.com/scalesetpriority"
    labels = template["metadata"]["labels"]
    assert labels.items() >= {
        ("kubernetes.azure.com/agentpool", "web"),
        ("topology.kubernetes.io/zone", "eastus-2"),
        ("topology.disk.csi.azure.com/zone", "eastus-2"),
        (priority, "spot"),
        ("team", "shop"),
    }
    assert not [key for key in labels if key.startswith(("aks-managed-", "k8s.io_", "min"))]
    (taint,) = template["spec"]["taints"]
    assert taint == {"key": priority, "value": "spot", "effect": "NoSchedule"}


def test_a_node_pool_gives_what_its_scale_set_does_not_tell(azure, described, connect):
    taints = ["team=shop:NoSchedule", "batch:NoExecute"]
    azure.pools["web"] = {"maxPods": 250, "nodeLabels": {"team": "shop"}, "nodeTaints": taints}
    template = described(tags=AKS)["template"]
    assert template["status"]["allocatable"]["pods"] == "250"
    assert template["metadata"]["labels"]["team"] == "shop"
    found = [(t["key"], t.get("value", ""), t["effect"]) for t in template["spec"]["taints"]]
    assert found == [("team", "shop", "NoSchedule"), ("batch", "", "NoExecute")]

    azure.denied.add(AGENT_POOLS)
    provider = connect(azure, survey=True)
    assert AGENT_POOLS in provider.answers[0]
    assert provider.group("web")["template"]["status"]["allocatable"]["pods"] == "110"


def test_aks_before_1_29_reserves_by_the_size_of_memory(described):
    tags = AKS | {"aks-managed-orchestrator": "Kubernetes:1.28.5"}
    status = described(tags=tags)["template"]["status"]
    reserved = amount(status["capacity"]["memory"]) - amount(status["allocatable"]["memory"])
    assert reserved == (1024 + 819 + 819 + 750) * MIB


def test_tags_override_the_template_and_set_options(described):
    tags = {
        "label_example.com_my~2key": "yes",
        "taint_example.com_own": "batch:NoExecute",
        "resources_example.com_dongle": "2",
        "resources_pods": "250",
        "autoscaling-options_ScaleDownUnneededTime": "20m",
    }
    group = described(
        zones=["0"],
        tags={TEMPLATE + key: value for key, value in tags.items()},
        extra=profile(storageProfile={"osDisk": {"osType": "Windows"}}),
    )
    template = group["template"]
    assert template["metadata"]["labels"].items() >= {
        ("example.com/my_key", "yes"),
        ("kubernetes.io/os", "windows"),
        ("topology.kubernetes.io/zone", "0"),
        ("topology.disk.csi.azure.com/zone", ""),
    }
    assert [taint["key"] for taint in template["spec"]["taints"]] == ["example.com/own"]
    usable = template["status"]["allocatable"]
    assert (usable["cpu"], usable["pods"], usable["example.com/dongle"]) == ("4", "250", "2")
    assert group["options"]["unneeded"] == "20m"


def test_only_a_size_that_the_catalog_lacks_is_asked_about(azure, described):
    arm = described("arm", machine_type="Standard_D4ps_v5")
    assert arm["template"]["metadata"]["labels"]["kubernetes.io/arch"] == "arm64"
    assert (arm["price"], azure.called("skus.list")) == (pytest.approx(0.154), [])
    new = described("new", machine_type="Standard_NC8_v99", cores=8, gpus=2, arch="arm64")
    usable = new["template"]["status"]["allocatable"]
    assert (usable["cpu"], usable["nvidia.com/gpu"], new["price"]) == ("8", "2", None)
    assert new["template"]["metadata"]["labels"]["kubernetes.io/arch"] == "arm64"


def test_an_instance_mix_has_the_least_of_each_resource_and_the_highest_price(described):
    sizes = [{"name": "Standard_F8s_v2"}, {"name": "Standard_E4s_v5"}]
    mix = described(machine_type="Mix", extra={"properties": {"skuProfile": {"vmSizes": sizes}}})
    capacity = mix["template"]["status"]["capacity"]
    assert capacity["cpu"] == "4" and amount(capacity["memory"]) <= 16 * 2**30
    assert "node.kubernetes.io/instance-type" not in mix["template"]["metadata"]["labels"]
    assert mix["price"] == described("dear", machine_type="Standard_F8s_v2")["price"]
