"""What `make dist` writes, used as someone who downloaded it would."""

import bz2
import gzip
import hashlib
import io
import json
import lzma
import os
import platform
import re
import shutil
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest
import yaml

from bare_root import BareRoot
from lab_api import HOST, find_binary, wait_for
from lab_pki import Pki, write_kubeconfig
from objects import node
from program import Program
from release_files import BUILD, DIST, ROOT, VERSION, built
from required import require

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="runs the x86-64 file")

ARCHES = ("amd64", "arm64")
EXAMPLE = ROOT / "examples" / "cluster.json"
SHARED = ROOT.parent / "shared"
# Only modules, which a static program cannot load.
NSSWITCH = "passwd: sss systemd\nhosts: myhostname mdns4_minimal resolve [!UNAVAIL=return]\n"


def archive_of(arch):
    return built(DIST / f"kubectl-ebb-linux-{arch}.tar.gz")


def sha256(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folders = {arch: tmp_path_factory.mktemp(arch) for arch in ARCHES}
    for arch, folder in folders.items():
        subprocess.run(["tar", "-xzf", archive_of(arch), "-C", folder], check=True)
    return folders


@pytest.fixture
def plugin(unpacked, tmp_path):
    return Program(unpacked["amd64"] / "kubectl-ebb", tmp_path)


@pytest.fixture
def root(plugin, tmp_path):
    require("bwrap")
    return BareRoot(plugin.path, tmp_path / "root")


@pytest.fixture
def on_arm(unpacked, tmp_path):
    """Gives the Arm file, as a program of this machine."""
    require("qemu-aarch64")

    def program(page=4096):
        path = tmp_path / f"arm-{page}"
        qemu, file = find_binary("qemu-aarch64"), unpacked["arm64"] / "kubectl-ebb"
        path.write_text(f'#!/bin/sh\nexec "{qemu}" -p {page} "{file}" "$@"\n')
        path.chmod(0o755)
        return Program(path, tmp_path)

    return program


@pytest.fixture(scope="module")
def cluster(shared_lab):
    shared_lab.apply(node("worker", "workers"))
    return shared_lab


def zipped(data):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("größe/dümp.json", data)
    return packed.getvalue()


FORMS = {
    "json": bytes,
    "json.gz": gzip.compress,
    "json.xz": lzma.compress,
    "json.bz2": bz2.compress,
    "zip": zipped,
    "utf-16.json": lambda data: data.decode().encode("utf-16"),
}


@pytest.mark.parametrize("form", FORMS)
def test_explains_a_dump_with_no_library(root, ebb, form):
    dump = root.put(f"/dump.{form}", FORMS[form](EXAMPLE.read_bytes()))
    assert root.json("explain", "-f", dump)["nodes"] == ebb.json("explain", "-f", EXAMPLE)["nodes"]


def by_name(root, cluster, tmp_path):
    """The arguments for a cluster that is known by a host name, and by no authority of its own."""
    root.put("/etc/hosts", f"{HOST} kubernetes\n")
    root.put("/etc/nsswitch.conf", NSSWITCH)
    user = {"client-certificate-data": "admin.crt", "client-key-data": "admin.key"}
    user = {field: cluster.pki.data(name) for field, name in user.items()}
    server = {"server": f"https://kubernetes:{cluster.port}"}
    config = write_kubeconfig(tmp_path / "config", server, user)
    return ["explain", f"--kubeconfig={root.put('/config', config.read_text())}"]


@pytest.mark.parametrize(
    "bundle, env",
    [
        pytest.param("/etc/ssl/certs/ca-certificates.crt", {}, id="Debian"),
        pytest.param("/etc/pki/tls/certs/ca-bundle.crt", {}, id="Fedora"),
        pytest.param("/etc/ssl/ca-bundle.pem", {}, id="openSUSE"),
        pytest.param("/etc/ssl/cert.pem", {}, id="Alpine"),
        pytest.param("/own.pem", {"SSL_CERT_FILE": "/own.pem"}, id="SSL_CERT_FILE"),
    ],
)
def test_explains_a_live_cluster_over_tls_by_host_name(root, cluster, tmp_path, bundle, env):
    root.put(bundle, (cluster.pki.directory / "ca.crt").read_text())
    explained = root.json(*by_name(root, cluster, tmp_path), env=env)
    assert [each["name"] for each in explained["nodes"]] == ["worker"]


def test_trusts_no_authority_that_the_system_does_not(root, cluster, tmp_path):
    explain = by_name(root, cluster, tmp_path)
    done = root(*explain)
    assert done.returncode == 3 and "install ca-certificates" in done.stderr
    other = Pki(tmp_path / "other").create().directory / "ca.crt"
    root.put("/etc/ssl/cert.pem", other.read_text())
    done = root(*explain)
    assert done.returncode == 3 and "cannot trust the certificate" in done.stderr


def test_settings_for_the_systems_openssl_do_not_matter(root, cluster, tmp_path):
    root.put("/etc/ssl/cert.pem", (cluster.pki.directory / "ca.crt").read_text())
    settings = "config_diagnostics=1\nopenssl_conf=a\n"
    settings += "[a]\nproviders=b\n[b]\nfips=c\n[c]\nactivate=1\n"
    env = {"OPENSSL_CONF": root.put("/usr/lib/ssl/openssl.cnf", settings)}
    assert root.json(*by_name(root, cluster, tmp_path), env=env)["nodes"]


@pytest.mark.parametrize(
    "folder, env", [("/usr/share/zoneinfo", {}), ("/etc/zoneinfo", {}), ("/z", {"TZDIR": "/z"})]
)
def test_reads_a_time_zone(root, folder, env):
    explain = ["explain", "-f", root.put("/dump.json", EXAMPLE.read_bytes())]
    explain += ["--autoscaler-version=ebb", "--consolidation=repack", "--now=2030-07-01T10:00:00Z"]
    explain += ["--disruption-window=09:00-17:00 Europe/Berlin"]
    done = root(*explain, env=env)
    assert done.returncode == 2 and "install tzdata" in done.stderr
    root.put(f"{folder}/Europe/Berlin", Path("/usr/share/zoneinfo/Europe/Berlin").read_bytes())
    window = root.json(*explain, env=env)["consolidation"]["window"]
    assert window == {"open": True, "until": "2030-07-01T15:00:00Z"}


def test_serves_the_page(plugin, cluster):
    running = plugin.start("serve", f"--kubeconfig={cluster.kubeconfig}")
    try:
        wait_for("the page", lambda: serves_worker(running))
        assert running.stop() == 0
    finally:
        running.kill()


def serves_worker(running):
    assert running.process.poll() is None, running.log()
    return running.get("/readyz")[0] == 200 and "worker" in running.get("/metrics")[1]


def test_kubectl_runs_and_completes_the_plugin(unpacked, tmp_path):
    require("kubectl")
    folder = unpacked["amd64"]
    kubectl = Program(Path(find_binary("kubectl")), tmp_path)
    env = {"PATH": f"{folder}:/usr/bin:/bin"}
    explained = kubectl("ebb", "explain", "-f", folder / "examples/cluster.json", env=env)
    assert "kube-system/metrics-server holds gpu-1" in explained.stdout
    assert kubectl("__complete", "ebb", "expl", env=env).stdout.split()[0] == "explain"
    assert "--kubeconfig" in kubectl("__complete", "ebb", "explain", "--kubec", env=env).stdout


@pytest.mark.parametrize(
    "args",
    [
        ["explain", "-f", EXAMPLE],
        ["explain", "-f", EXAMPLE, "--autoscaler-version=ebb", "--consolidation=cost"],
        ["fix", "-f", EXAMPLE],
        ["lint", "-f", EXAMPLE],
        *(["simulate", path.stem] for path in sorted((ROOT / "scenarios").glob("*.yaml"))),
    ],
    ids=lambda args: " ".join(word for word in args if word not in ("-f", EXAMPLE)),
)
def test_arm_prints_the_same_bytes(plugin, on_arm, args):
    expected, got = plugin(*args, "-o", "json"), on_arm()(*args, "-o", "json")
    assert json.loads(expected.stdout)["apiVersion"] == "ebb/v1"
    assert (got.returncode, got.stdout) == (expected.returncode, expected.stdout)


@pytest.mark.parametrize("page", [16384, 65536])
def test_arm_runs_with_larger_pages(plugin, on_arm, page):
    assert on_arm(page).json("simulate") == plugin.json("simulate")


@pytest.mark.skipif(not SHARED.is_dir(), reason="the recorded verdicts are in ../shared")
def test_arm_gives_the_recorded_verdicts(on_arm):
    check = [sys.executable, SHARED / "tools/check_cases.py", on_arm().path, SHARED / "cases"]
    done = subprocess.run(check, capture_output=True, text=True)
    print(done.stdout)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("arch", ARCHES)
def test_the_archive_is_small_and_plain(arch, unpacked):
    assert archive_of(arch).stat().st_size < 15_000_000
    with tarfile.open(archive_of(arch)) as archive:
        members = archive.getmembers()
    # krew refuses links.
    assert all(member.isfile() or member.isdir() for member in members)
    assert {(member.uid, member.gid, member.uname) for member in members} == {(0, 0, "")}
    programs = {member.name for member in members if member.isfile() and member.mode == 0o755}
    assert programs == {"kubectl-ebb", "kubectl_complete-ebb"}
    assert (unpacked[arch] / "LICENSE").read_text() == (ROOT / "LICENSE").read_text()
    for path in filter(Path.is_file, unpacked[arch].rglob("*")):
        for place in (ROOT / "src", BUILD):
            assert bytes(place) not in path.read_bytes(), path


@pytest.mark.parametrize("arch", ARCHES)
def test_the_bill_of_materials_names_what_the_file_holds(arch, unpacked):
    bill = json.loads((unpacked[arch] / "sbom.cdx.json").read_text())
    program = unpacked[arch] / "kubectl-ebb"
    assert (bill["bomFormat"], bill["specVersion"]) == ("CycloneDX", "1.5")
    own = bill["metadata"]["component"]
    assert (own["version"], own["hashes"][0]["content"]) == (VERSION, sha256(program))
    parts = {part["name"]: part for part in bill["components"]}
    assert bill["dependencies"][0]["dependsOn"] == [part["bom-ref"] for part in parts.values()]

    linked = {"libc6-dev", "libstdc++-14-dev", "libcurl4-openssl-dev", "libsimdjson-dev"}
    only_headers = {"cpp-httplib", "libexpected-dev", "libfmt-dev", "nlohmann-json3-dev"}
    assert linked | only_headers <= parts.keys()
    assert not {"libgrpc-dev", "libpugixml-dev", "tzdata"} & parts.keys()
    openssl = re.search(rb"OpenSSL (\d+\.\d+\.\d+) \d", program.read_bytes())[1].decode()
    assert parts["libssl-dev"]["version"].startswith(f"{openssl}-")


@pytest.mark.parametrize("arch", ARCHES)
def test_each_part_has_its_licence(arch, unpacked):
    licenses, notice = unpacked[arch] / "licenses", (unpacked[arch] / "NOTICE").read_text()
    parts = json.loads((unpacked[arch] / "sbom.cdx.json").read_text())["components"]
    for part in (part for part in parts if part["type"] == "library"):
        licence = part["licenses"][0]["expression"]
        assert f"{part['name']} {part['version']}\n  {licence}\n" in notice
        assert not re.search(r"\bA?GPL", licence) or " WITH " in licence
        assert any(path.stat().st_size > 200 for path in (licenses / part["name"]).iterdir())
    assert "Lesser General Public License" in " ".join(notice.split())
    for name in ("LGPL-2.1", "LGPL-3", "GPL-3", "Apache-2.0", "MPL-2.0"):
        assert (licenses / "common-licenses" / name).is_file()
    assert (licenses / "prices/SOURCES.md").is_file()
    assert (licenses / "prices/licenses/karpenter-provider-aws.NOTICE").is_file()


def test_the_sums_and_the_krew_manifest_match_the_archives():
    check = ["sha256sum", "--check", "--strict", "SHA256SUMS"]
    checked = subprocess.run(check, cwd=DIST, capture_output=True, text=True).stdout
    manifest = yaml.safe_load((DIST / "ebb.yaml").read_text())
    assert manifest["apiVersion"] == "krew.googlecontainertools.github.com/v1alpha2"
    assert (manifest["kind"], manifest["metadata"]["name"]) == ("Plugin", "ebb")
    assert manifest["spec"]["version"] == f"v{VERSION}"
    for arch, entry in zip(ARCHES, manifest["spec"]["platforms"], strict=True):
        archive = archive_of(arch)
        assert f"{archive.name}: OK" in checked
        assert entry["selector"] == {"matchLabels": {"os": "linux", "arch": arch}}
        assert (entry["sha256"], entry["bin"]) == (sha256(archive), "kubectl-ebb")
        assert entry["uri"].endswith(archive.name)


def test_a_second_build_gives_the_same_bytes(clone):
    """In another folder, later, and with no cache. It takes as long as the first."""
    # The tests have no network.
    sysroot = "release/sysroot-amd64"
    shutil.copytree(built(BUILD / sysroot), clone / "out" / sysroot, symlinks=True)
    env = {**os.environ, "BUILD": "out", "CCACHE_DISABLE": "1", "TZ": "Asia/Tokyo"}
    subprocess.run(["release/dist.sh", "amd64"], cwd=clone, env=env, umask=0o077, check=True)
    first = archive_of("amd64")
    assert sha256(clone / "out/dist" / first.name) == sha256(first), "is every change committed?"
