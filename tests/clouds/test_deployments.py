"""Deployments written for cluster-autoscaler, and the chart's, run unchanged on the fake clouds.

Only the kubeconfig, the port and the cloud's endpoints and identity are added.
"""

import base64
import re
from pathlib import Path

import pytest
import yaml

from fake_azure_sign_in import CLIENT, RESOURCE_GROUP, SUBSCRIPTION, TENANT
from lab_api import condition_status, wait_for
from objects import account, deployment
from shipped import AUTOSCALER_ROLE, one_of, own_kubeconfig, pod_spec, rendered

PUBLIC = Path(__file__).resolve().parents[3] / "shared" / "public"
TAG = "k8s.io/cluster-autoscaler/"
REPLICAS = 4

needs_public = pytest.mark.skipif(not PUBLIC.is_dir(), reason="needs ../shared")


def published(path):
    return [obj for obj in yaml.safe_load_all((PUBLIC / path).read_text()) if obj]


def autoscaler(*flags, **variables):
    """With the rights that cluster-autoscaler's chart grants."""
    made = deployment("cluster-autoscaler")
    pod_spec([made])["containers"][0] |= {
        "command": ["./cluster-autoscaler", *flags],
        "env": [{"name": name, "value": value} for name, value in variables.items()],
    }
    return [*account("cluster-autoscaler", AUTOSCALER_ROLE), made]


def variables_of(container, objects):
    found = {}
    for entry in container.get("env", []):
        if "value" in entry:
            found[entry["name"]] = entry["value"]
        elif ref := entry["valueFrom"].get("secretKeyRef"):
            encoded = one_of(objects, "Secret")["data"][ref["key"]]
            found[entry["name"]] = base64.b64decode(encoded).decode()
    return found


@pytest.fixture
def deploy(lab, sealed):
    """Starts the container as the kubelet would, once four pods wait for a node each.

    The fake does not supply the variables in `unset`.
    """

    def judged():
        return sum(condition_status(pod, "PodScheduled") in ("True", "False") for pod in lab.pods())

    def start(fake, objects, unset=()):
        fake.cluster, fake.prompt = lab.api, True
        lab.apply(deployment("web", REPLICAS, cpu="3"))
        wait_for("the scheduler", lambda: judged() == REPLICAS)
        (container,) = pod_spec(objects)["containers"]
        own = variables_of(container, objects)
        program, *words = (
            re.sub(r"\$\((\w+)\)", lambda found: own.get(found[1], found[0]), word)
            for word in container["command"] + container.get("args", [])
        )
        link = sealed.directory / program
        link.symlink_to(sealed.path)
        sealed.path = link
        given = {name: value for name, value in fake.environment().items() if name not in unset}
        kubeconfig = f"--kubeconfig={own_kubeconfig(lab, objects)}"
        return sealed.start(*words, kubeconfig, env=given | own)

    return start


def assert_buys_for_web(lab, running):
    wait_for("web to run", lambda: len(lab.running("web")) == REPLICAS)
    assert len(lab.nodes()) == len(lab.nodes("pool=workers")) == REPLICAS
    assert running.get("/health-check")[0] == 200
    assert running.stop() == 0


def test_an_aws_deployment_finds_its_groups_by_tag(lab, aws, deploy):
    aws.add("others", tags={f"{TAG}enabled": "true", f"{TAG}test": "owned"})
    aws.add("workers", tags={f"{TAG}enabled": "true", f"{TAG}prod": "owned"})
    objects = autoscaler(
        "--v=4",
        "--cloud-provider=aws",
        "--aws-use-static-instance-list=false",
        f"--node-group-auto-discovery=asg:tag={TAG}enabled,{TAG}$(CLUSTER_NAME)",
        CLUSTER_NAME="prod",
    )
    assert_buys_for_web(lab, deploy(aws, objects))


def test_a_gce_deployment_finds_its_groups_by_prefix_and_balances_them(lab, gce, deploy):
    gce.add("others", discoverable=False)
    for name in ("left", "right"):
        gce.add(name, labels={"pool": "workers"})
    objects = autoscaler(
        "--cloud-provider=gce",
        "--node-group-auto-discovery=mig:namePrefix=$(CLUSTER_NAME)-,min=0,max=5",
        "--balance-similar-node-groups=true",
        CLUSTER_NAME=gce.prefix.removesuffix("-"),
    )
    assert_buys_for_web(lab, deploy(gce, objects))
    assert [gce.groups[name].target for name in ("left", "right")] == [2, 2]


def test_the_chart_takes_cluster_autoscalers_values_to_azure(lab, azure, deploy, sealed):
    tags = {"cluster-autoscaler-enabled": "true", "cluster-autoscaler-name": "prod"}
    azure.add("others")
    azure.add("workers", tags=tags)
    values = dict(
        cloudProvider="azure",
        autoDiscovery={"clusterName": "prod"},
        azureSubscriptionID=SUBSCRIPTION,
        azureResourceGroup=RESOURCE_GROUP,
        azureTenantID=TENANT,
        azureClientID=CLIENT,
        azureClientSecret=azure.sign_in.client_secret,
    )
    unset = [name for name in azure.environment() if re.match("ARM_(?!CLOUD)", name)]
    assert_buys_for_web(lab, deploy(azure, rendered(**values), unset))

    (cleanup,) = pod_spec(rendered(hooks=True, **values), "Job")["containers"]
    endpoints = {name: value for name, value in azure.environment().items() if name not in unset}
    kubeconfig = f"--kubeconfig={lab.kubeconfig_of('ebb')}"
    done = sealed("run", *cleanup["args"], kubeconfig, env=endpoints)
    assert done.returncode == 0, f"the clean-up has no cloud identity: {done.stderr}"


@needs_public
def test_upstreams_example_of_auto_discovery(lab, aws, deploy):
    aws.identity.source = "instance"
    aws.add("others")
    aws.add("workers", tags={f"{TAG}enabled": "true", f"{TAG}<YOUR CLUSTER NAME>": "owned"})
    objects = published("autoscaler/aws-cluster-autoscaler-autodiscover.yaml")
    assert_buys_for_web(lab, deploy(aws, objects, ["AWS_REGION"]))


@needs_public
def test_upstreams_example_for_the_control_plane(lab, aws, deploy):
    aws.identity.source = "instance"
    aws.add("others")
    aws.add("workers")
    objects = published("autoscaler/aws-cluster-autoscaler-run-on-control-plane.yaml")
    command = pod_spec(objects)["containers"][0]["command"]
    blanks = {"node_asg_min": "0", "node_asg_max": "5", "name": "workers"}
    command[:] = [re.sub(r"{{ (\w+) }}", lambda found: blanks[found[1]], word) for word in command]
    assert_buys_for_web(lab, deploy(aws, objects, ["AWS_REGION"]))


@needs_public
def test_the_addon_of_kops_keeps_its_group_at_its_fixed_size(lab, aws, deploy):
    aws.identity.source, aws.region, aws.cluster = "instance", "us-test-1", lab.api
    group = aws.add("nodes.many-addons.example.com", target=2, zones=["us-test-1a"])
    running = deploy(aws, published("kops/cluster-autoscaler.yaml"), ["AWS_REGION"])

    def refusals():
        events = lab.api.items("/api/v1/namespaces/default/events")
        return [event["message"] for event in events if event["reason"] == "NotTriggerScaleUp"]

    wait_for("the refusal", lambda: any("max node group size" in x for x in refusals()))
    assert aws.writes() == [] and group.target == 2
    assert running.stop() == 0
