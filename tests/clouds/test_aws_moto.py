"""`aws` on moto, which others wrote, with its checks of signatures and rights turned on."""

import json
import re
import subprocess
import urllib.request

import botocore.config
import botocore.session
import pytest

from driver import CallError
from lab_api import HOST, find_binary, wait_for
from manual import block
from required import require

REGION = "us-east-1"
TAG = "k8s.io/cluster-autoscaler/my-cluster"


def manuals_policy():
    return json.loads(block("aws.md", "json"))


class Moto:
    def __init__(self, url, log):
        self.url, self.log = url, log
        self.keys = {"AWS_ACCESS_KEY_ID": "dummy", "AWS_SECRET_ACCESS_KEY": "dummy"}
        self._session = botocore.session.get_session()

    def client(self, service):
        return self._session.create_client(
            service,
            REGION,
            endpoint_url=self.url,
            config=botocore.config.Config(read_timeout=300, proxies={}),
            **{name.lower(): value for name, value in self.keys.items()},
        )

    def user(self, name, policy):
        iam = self.client("iam")
        iam.create_user(UserName=name)
        iam.put_user_policy(UserName=name, PolicyName=name, PolicyDocument=json.dumps(policy))
        key = iam.create_access_key(UserName=name)["AccessKey"]
        return {
            "AWS_ACCESS_KEY_ID": key["AccessKeyId"],
            "AWS_SECRET_ACCESS_KEY": key["SecretAccessKey"],
        }

    def check_callers(self):
        everything = {"Effect": "Allow", "Action": "*", "Resource": "*"}
        self.keys = self.user("admin", {"Version": "2012-10-17", "Statement": [everything]})
        request = urllib.request.Request(
            f"{self.url}/moto-api/reset-auth", b"0", {"Content-Type": "text/plain"}
        )
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request).close()

    def add_group(self, name):
        ec2 = self.client("ec2")
        image = ec2.describe_images(Owners=["amazon"])["Images"][0]["ImageId"]
        data = {"ImageId": image, "InstanceType": "g4dn.xlarge"}
        ec2.create_launch_template(LaunchTemplateName=name, LaunchTemplateData=data)
        self.client("autoscaling").create_auto_scaling_group(
            AutoScalingGroupName=name,
            LaunchTemplate={"LaunchTemplateName": name, "Version": "$Latest"},
            MinSize=0,
            MaxSize=5,
            AvailabilityZones=[f"{REGION}a"],
            Tags=[{"Key": TAG, "Value": "owned"}],
        )

    def size_and_members(self):
        (group,) = self.client("autoscaling").describe_auto_scaling_groups()["AutoScalingGroups"]
        ids = [f"aws:///{i['AvailabilityZone']}/{i['InstanceId']}" for i in group["Instances"]]
        return group["DesiredCapacity"], sorted(ids)


@pytest.fixture
def moto(tmp_path):
    require("moto_server")
    log = tmp_path / "moto.log"
    env = {"HOME": str(tmp_path), "AWS_EC2_METADATA_DISABLED": "true"}
    with log.open("w") as output:
        command = [find_binary("moto_server"), "-H", HOST, "-p", "0"]
        server = subprocess.Popen(command, env=env, stdout=output, stderr=output)
    try:
        pattern = r"Running on (http://[\d.:]+)\s"
        yield Moto(wait_for("moto", lambda: re.findall(pattern, log.read_text()), 300)[0], log)
    finally:
        server.kill()
        server.wait()
        print(log.read_text()[-4000:])


def test_the_manuals_policy_is_enough_to_scale_a_group_up_and_down(moto, aws, connect):
    def signed_in(keys):
        # The fake only lends its settings, and gets no call.
        env = keys | {"AWS_ENDPOINT_URL": moto.url, "AWS_EC2_METADATA_DISABLED": "true"}
        return connect(aws, env=env, discovery=[f"asg:tag={TAG}"])

    moto.add_group("gpu")
    moto.check_callers()
    policy = manuals_policy()
    keys = moto.user("ebb", policy)
    provider = signed_in(keys)

    inventory = provider.refresh()
    group = inventory["groups"]["gpu"]
    assert inventory["warnings"] == []
    assert (group["min"], group["max"], group["target"]) == (0, 5, 0)
    assert group["template"]["status"]["allocatable"]["nvidia.com/gpu"] == "1"
    provider.grow("gpu", 0, 3)
    size, (first, victim, last) = moto.size_and_members()
    assert size == 3
    assert sorted(i["id"] for i in provider.group("gpu")["instances"]) == [first, victim, last]
    provider.delete("gpu", victim)
    assert moto.size_and_members() == (2, [first, last])
    provider.delete("gpu", first, last)
    assert moto.size_and_members() == (0, [])
    # Nor was a call refused that ebb can do without.
    assert set(re.findall(r'" (\d{3}) -', moto.log.read_text())) & {"200", "401", "403"} == {"200"}

    # So that the above proves something: moto does refuse.
    with pytest.raises(CallError, match="Refused: .*SignatureDoesNotMatch"):
        signed_in(keys | {"AWS_SECRET_ACCESS_KEY": "wrong"}).refresh()
    reader = signed_in(moto.user("reader", policy | {"Statement": policy["Statement"][:1]}))
    reader.refresh()
    with pytest.raises(CallError, match="Refused: .*autoscaling:SetDesiredCapacity"):
        reader.grow("gpu", 0, 1)
    assert aws.calls == []
