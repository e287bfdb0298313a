"""The fake of AWS, held to botocore and to recordings of the real service."""

import json
from datetime import datetime
from pathlib import Path

import botocore.session
import pytest
from botocore.config import Config
from botocore.credentials import ContainerProvider
from botocore.exceptions import ClientError
from botocore.parsers import create_parser
from botocore.utils import InstanceMetadataFetcher
from botocore.validate import validate_parameters

from fake import Trouble
from fake_aws_identity import ROLE
from fake_aws_wire import model, write_result
from fake_state import Shortage, State

RECORDED = Path(__file__).resolve().parents[3] / "shared/public/clouds/aws/recorded.json"


@pytest.fixture(scope="module")
def session():
    """Reads no variable and no file of the caller's."""
    nothing = {"profile": (None, None, None, None)}
    nothing |= {
        name: (None, None, "/dev/null", None) for name in ("config_file", "credentials_file")
    }
    return botocore.session.Session({**nothing, "defaults_mode": (None, None, "legacy", None)})


@pytest.fixture
def client(aws, session):
    """botocore's. An answer must have the fields that the model requires, and of their types."""

    def make(service, key="AKIADUMMY", secret=None, token=None, region=aws.region):
        made = session.create_client(
            service,
            region,
            endpoint_url=aws.url,
            aws_access_key_id=key,
            aws_secret_access_key=secret or aws.identity.keys["AKIADUMMY"][0],
            aws_session_token=token,
            config=Config(retries={"max_attempts": 0}, proxies={}),
        )

        def check(http_response, parsed, model, **_):
            if http_response.status_code == 200 and model.output_shape:
                fields = {k: v for k, v in parsed.items() if k != "ResponseMetadata"}
                validate_parameters(fields, model.output_shape)

        made.meta.events.register("after-call", check)
        return made

    return make


def error_of(call, **parameters):
    with pytest.raises(ClientError) as caught:
        call(**parameters)
    return "{Code}: {Message}".format(**caught.value.response["Error"])


def test_a_group_is_found_grown_and_shrunk(aws, client):
    group = aws.add("a&b", gpus=1, stock=2, shortage=Shortage.STOCK)
    aws.add("other")
    aws.add("hidden", discoverable=False)
    aws.page_size = 1
    scaling, named = client("autoscaling"), {"AutoScalingGroupName": "a&b"}

    def described():
        tagged = [{"Name": "tag:k8s.io/cluster-autoscaler/lab", "Values": ["owned"]}]
        pages = scaling.get_paginator("describe_auto_scaling_groups").paginate(Filters=tagged)
        first, _ = pages.build_full_result()["AutoScalingGroups"]
        return first["DesiredCapacity"], [one["LifecycleState"] for one in first["Instances"]]

    assert "above max" in error_of(scaling.set_desired_capacity, **named, DesiredCapacity=6)
    with aws.lagging():
        scaling.set_desired_capacity(**named, DesiredCapacity=3)
        assert described() == (0, [])
    assert described() == (3, [])
    aws.step()
    assert described() == (3, ["Pending"] * 2)
    pages = scaling.get_paginator("describe_scaling_activities").paginate(**named)
    activities = pages.build_full_result()["Activities"]
    assert [one["StatusCode"] for one in activities] == ["PreInService"] * 2 + ["Failed"]
    assert aws.words[Shortage.STOCK] in activities[2]["StatusMessage"]
    aws.settle()
    doomed = {"InstanceId": group.machines[0].name, "ShouldDecrementDesiredCapacity": True}
    scaling.terminate_instance_in_auto_scaling_group(**doomed)
    assert described() == (2, ["Terminating", "InService"])
    aws.settle()
    assert "Id not found" in error_of(scaling.terminate_instance_in_auto_scaling_group, **doomed)


def test_a_lower_size_takes_a_running_machine_once_it_is_not_protected(aws, client):
    group = aws.add("a", target=1)
    scaling, named = client("autoscaling"), {"AutoScalingGroupName": "a"}
    members = {**named, "InstanceIds": [group.machines[0].name]}
    scaling.set_instance_protection(**members, ProtectedFromScaleIn=True)
    scaling.set_desired_capacity(**named, DesiredCapacity=0)
    assert (aws.picked, len(group.having(State.RUNNING))) == ([], 1)
    scaling.set_instance_protection(**members, ProtectedFromScaleIn=False)
    assert aws.picked.pop() is group.machines[0]


def test_ec2_and_eks_describe_what_a_group_launches(aws, client):
    aws.manage(aws.add("gpu", gpus=1, spot=True))
    aws.ec2.spot_prices["g4dn.xlarge"] = 0.2
    ec2 = client("ec2")
    found = ec2.describe_launch_template_versions(LaunchTemplateName="gpu", Versions=["$Latest"])
    data = found["LaunchTemplateVersions"][0]["LaunchTemplateData"]
    assert data["InstanceMarketOptions"] == {"MarketType": "spot"}
    (kind,) = ec2.describe_instance_types(InstanceTypes=[data["InstanceType"]])["InstanceTypes"]
    assert kind["GpuInfo"]["Gpus"][0]["Count"] == 1
    assert ec2.describe_images(ImageIds=[data["ImageId"]])["Images"][0]["Architecture"] == "x86_64"
    assert ec2.describe_spot_price_history()["SpotPriceHistory"][0]["SpotPrice"] == "0.200000"
    matching = ec2.get_instance_types_from_instance_requirements(
        ArchitectureTypes=["x86_64"],
        VirtualizationTypes=["hvm"],
        InstanceRequirements={"VCpuCount": {"Min": 4}, "MemoryMiB": {"Min": 0}},
    )
    assert matching["InstanceTypes"] == [{"InstanceType": "g4dn.xlarge"}]
    managed = client("eks").describe_nodegroup(clusterName="lab", nodegroupName="gpu")
    assert managed["nodegroup"]["capacityType"] == "SPOT"


def test_a_spot_loss_and_a_missing_right_can_be_asked_about(aws, client):
    taken, _ = aws.add("spot", spot=True, target=2).machines
    aws.preempt(taken)
    named = [{"Name": "instance-id", "Values": [taken.name, "i-0"]}]
    (found,) = client("ec2").describe_instances(Filters=named)["Reservations"]
    assert found["Instances"][0]["StateReason"]["Code"] == "Server.SpotInstanceTermination"
    aws.denied.add("ec2:RunInstances")
    rights = ["ec2:RunInstances", "ec2:DescribeImages"]
    answer = client("iam").simulate_principal_policy(PolicySourceArn=ROLE, ActionNames=rights)
    assert [r["EvalDecision"] for r in answer["EvaluationResults"]] == ["implicitDeny", "allowed"]


def test_each_service_refuses_in_its_own_form(aws, client):
    calls = [
        client("autoscaling").describe_policies,
        client("ec2").describe_instance_types,
        lambda: client("eks").describe_nodegroup(clusterName="c", nodegroupName="n"),
    ]
    codes = {
        Trouble.THROTTLED: ["Throttling", "RequestLimitExceeded", "TooManyRequestsException"],
        Trouble.DENIED: ["AccessDenied", "UnauthorizedOperation", "AccessDeniedException"],
    }
    for trouble, expected in codes.items():
        aws.fail(lambda _: True, trouble, times=3)
        assert [error_of(call).partition(":")[0] for call in calls] == expected


def test_only_a_right_signature_of_a_live_key_passes(aws, client, monkeypatch):
    for wrong in ({"secret": "wrong"}, {"region": "us-west-2"}):
        assert "SignatureDoesNotMatch" in error_of(client("sts", **wrong).get_caller_identity)
    assert "InvalidClientTokenId" in error_of(client("sts", "AKIAOTHER").get_caller_identity)

    token = aws.identity.token_file.read_text()
    web = client("sts").assume_role_with_web_identity(
        RoleArn=ROLE, RoleSessionName="ebb", WebIdentityToken=token
    )["Credentials"]
    monkeypatch.setenv("no_proxy", "*")
    instance = InstanceMetadataFetcher(60, base_url=f"{aws.url}/", env={})
    role = instance.retrieve_iam_role_credentials()
    agent = {
        "AWS_CONTAINER_CREDENTIALS_FULL_URI": f"{aws.url}/v1/credentials",
        "AWS_CONTAINER_AUTHORIZATION_TOKEN": token,
    }
    issued = [
        client("sts", web["AccessKeyId"], web["SecretAccessKey"], web["SessionToken"]),
        client("sts", role["access_key"], role["secret_key"], role["token"]),
        client("sts", *ContainerProvider(agent).load().get_frozen_credentials()),
    ]
    assert all(sts.get_caller_identity()["Account"] for sts in issued)
    aws.expire_tokens()
    assert all("ExpiredToken" in error_of(sts.get_caller_identity) for sts in issued)


def fields_of(value, path=""):
    if isinstance(value, list):
        return {field for item in value for field in fields_of(item, path)}
    if isinstance(value, dict):
        return {field for key, item in value.items() for field in fields_of(item, f"{path}/{key}")}
    return {(path, str if isinstance(value, datetime) else type(value))}


@pytest.mark.skipif(not RECORDED.exists(), reason="needs ../shared")
def test_it_says_nothing_that_the_recordings_lack_and_can_say_all_that_they_have(aws, client):
    *answers, refusal = json.loads(RECORDED.read_text())
    aws.manage(aws.add("web", target=1))
    ec2 = client("ec2")
    ours = [
        client("autoscaling").describe_auto_scaling_groups(),
        ec2.describe_launch_template_versions(LaunchTemplateName="web"),
        client("eks").describe_nodegroup(clusterName="lab", nodegroupName="web"),
    ]
    real = fields_of([answer["parsed"] for answer in answers])
    assert {f for f in fields_of(ours) - real if not f[0].startswith("/ResponseMetadata")} == set()
    said = error_of(ec2.describe_launch_template_versions, LaunchTemplateId="lt-0a49586208137d8de")
    assert said == "{Code}: {Message}".format(**refusal["parsed"]["Error"])

    for answer in answers:
        service, action = Path(answer["from"]).stem.rpartition("_")[0].split(".")
        if service != "eks":
            body = write_result(service, action, answer["parsed"]).payload()
            parsed = create_parser(model(service).protocol).parse(
                {"status_code": 200, "headers": {}, "body": body},
                model(service).operation_model(action).output_shape,
            )
            lost = {path for path, _ in fields_of(answer["parsed"]) - fields_of(parsed)}
            newer = {"AvailabilityZoneDistribution", "CapacityReservationSpecification"}
            assert {path.split("/")[2] for path in lost} <= {*newer, "InstanceLifecyclePolicy"}
