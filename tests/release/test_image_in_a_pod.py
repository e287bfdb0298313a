"""The image runs the chart's container against a real control plane."""

import os
from pathlib import Path

from grpc_cloud import GrpcCloud
from lab_api import HOST, free_ports, wait_for
from lab_pki import Pki
from main_job import watch_a_group_go_up_and_back_to_zero
from objects import kwok_config, kwok_group, node
from program import QUICK
from shipped import one_of, own_kubeconfig, rendered


def install(lab, **values):
    """The chart's objects. Only its account and roles are applied, since no kubelet runs pods."""
    objects = rendered(**values)
    own_kubeconfig(lab, objects)
    return objects


def test_a_group_goes_from_0_to_1_to_0(image, lab):
    lab.apply(*kwok_config(kwok_group("workers")))
    running = image.start(lab, install(lab, provider="kwok", args=QUICK))
    wait_for("ebb to listen", lambda: running.get("/health-check")[0] == 200)

    process = Path(f"/proc/{running.pid}")
    status = dict(line.split(":\t", 1) for line in (process / "status").read_text().splitlines())
    assert int(status["Uid"].split()[0]) == (os.geteuid() or 65532)
    assert (process / "uid_map").read_text().split()[0] == "65532"
    assert (int(status["CapEff"], 16), status["NSpid"].split()[-1]) == (0, "1")
    assert os.statvfs(process / "root" / "tmp").f_flag & os.ST_RDONLY

    watch_a_group_go_up_and_back_to_zero(lab, running)


def test_a_grpc_provider_is_reached_by_name_over_mutual_tls(image, lab, tmp_path, request):
    pki = Pki(tmp_path / "pki").create()
    cloud = GrpcCloud(lab, tmp_path, "new", pki)
    cloud.prompt = True
    cloud.add("workers")
    cloud.start()
    request.addfinalizer(cloud.stop)
    provider = {"address": f"localhost:{cloud.port}", "tlsSecret": "tls", "timeout": "30s"}
    objects = install(lab, provider="externalgrpc", externalgrpc=provider, args=QUICK)
    secret = {"tls.crt": "admin.crt", "tls.key": "admin.key", "ca.crt": "ca.crt"}
    volumes = {
        "cloud-config": one_of(objects, "ConfigMap")["data"],
        "tls": {key: (pki.directory / name).read_text() for key, name in secret.items()},
    }
    watch_a_group_go_up_and_back_to_zero(lab, image.start(lab, objects, volumes=volumes))
    assert {"NodeGroupIncreaseSize", "NodeGroupDeleteNodes"} <= set(cloud.writes())


def test_cluster_autoscalers_command_scales_too(image, lab):
    lab.apply(*kwok_config(kwok_group("workers")))
    objects = install(lab, provider="kwok")
    command = ["./cluster-autoscaler", "--cloud-provider=kwok", *QUICK]
    watch_a_group_go_up_and_back_to_zero(lab, image.start(lab, objects, command))


def test_serve_shows_its_page(image, lab):
    lab.apply(node("lonely", "workers"))
    metrics = f"--metrics-address={HOST}:{free_ports(1)[0]}"
    running = image.start(lab, install(lab, mode="serve", args=[metrics]))
    wait_for("the page", lambda: "lonely" in running.get("/")[1])
    assert running.stop() == 0
