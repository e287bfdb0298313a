"""What the image holds."""

import json
import os
import shutil
import ssl
import stat
import subprocess
import tarfile

import pytest

from containers import Image
from release_files import ARM_IMAGE, BUILD, IMAGE, ROOT, VERSION, built
from required import require

LABEL = "org.opencontainers.image."


def inspect(archive, *flags):
    require("skopeo")
    return json.loads(
        subprocess.check_output(["skopeo", "inspect", *flags, f"oci-archive:{built(archive)}"])
    )


@pytest.fixture
def layer():
    """The entries of the only layer, by path."""
    (digest,) = inspect(IMAGE)["Layers"]
    with tarfile.open(IMAGE) as archive:
        blob = archive.extractfile(f"blobs/{digest.replace(':', '/')}")
        with tarfile.open(fileobj=blob) as files:
            return {f"/{entry.name}": entry for entry in files}


@pytest.mark.parametrize("archive", [IMAGE, ARM_IMAGE], ids=lambda path: path.name)
def test_it_is_under_40_mb(archive):
    assert built(archive).stat().st_size < 40_000_000


def test_it_starts_as_cluster_autoscalers_does():
    found = inspect(IMAGE, "--config")
    assert (found["os"], found["architecture"]) == ("linux", "amd64")
    config = found["config"]
    assert "Entrypoint" not in config and config["Cmd"] == ["/cluster-autoscaler"]
    assert (config["User"], config["WorkingDir"]) == ("65532:65532", "/")
    assert list(config["ExposedPorts"]) == ["8085/tcp"]


def test_its_labels_name_the_release():
    labels = {key.removeprefix(LABEL): text for key, text in inspect(IMAGE)["Labels"].items()}
    assert (labels["title"], labels["version"]) == ("ebb", VERSION)
    assert labels["licenses"] == "Apache-2.0"
    assert all(labels[key] for key in ("description", "created", "revision"))
    assert labels.get("source") == (os.environ.get("SOURCE_URL") or None)


def test_ebb_is_its_only_program(layer):
    programs = [path for path, entry in layer.items() if entry.isfile() and entry.mode & 0o111]
    assert programs == ["/usr/local/bin/ebb"]
    assert not [path for path in layer if path.startswith(("/bin", "/usr/bin", "/lib", "/usr/lib"))]


def test_root_owns_every_file_and_anyone_can_read_it(layer):
    assert {(entry.uid, entry.gid) for entry in layer.values()} == {(0, 0)}
    modes = {path: entry.mode for path, entry in layer.items() if not entry.issym()}
    assert modes.pop("/tmp") == stat.S_ISVTX | 0o777
    assert set(modes.values()) == {0o644, 0o755}


def test_every_link_leads_to_a_file_in_it(image):
    links = [path.resolve() for path in image.root.rglob("*") if path.is_symlink()]
    assert links and all(path.is_relative_to(image.root) and path.exists() for path in links)


def test_it_has_the_public_authorities(image):
    context = ssl.create_default_context(cafile=image.root / "etc/ssl/certs/ca-certificates.crt")
    subjects = str([authority["subject"] for authority in context.get_ca_certs()])
    # Those behind the three clouds' endpoints.
    for name in ("Amazon Root CA 1", "GTS Root R1", "DigiCert Global Root G2"):
        assert name in subjects


def test_it_has_the_licences_of_what_it_holds(image):
    notices = image.root / "usr/share/doc/ebb"
    assert (notices / "LICENSE").read_text() == (ROOT / "LICENSE").read_text()
    components = json.loads((notices / "sbom.cdx.json").read_text())["components"]
    names = " ".join(component["name"] for component in components)
    licences = " ".join(str(path.relative_to(notices)) for path in notices.glob("licenses/**/*"))
    for name in ("grpc", "ca-certificates", "tzdata"):
        assert name in names and name in licences


@pytest.mark.parametrize(
    "name, command",
    [("/cluster-autoscaler", "run"), ("./cluster-autoscaler", "run"), ("/draino", "draino")],
)
def test_it_answers_to_the_names_that_it_replaces(image, name, command):
    done = image(name, "--help")
    assert (done.returncode, done.stdout) == (0, image("ebb", command, "--help").stdout)
    assert f"ebb {command}" in done.stdout


def test_it_explains_a_dump(image):
    assert image("ebb", "version").stdout == f"ebb {VERSION}\n"
    done = image("ebb", "explain", "-f", "-", stdin=(ROOT / "examples/cluster.json").read_text())
    assert "kube-system/metrics-server holds gpu-1" in done.stdout


def test_the_arm_image_plays_the_same_demo(image, tmp_path):
    require("qemu-aarch64")
    assert inspect(ARM_IMAGE)["Architecture"] == "arm64"
    program = Image(ARM_IMAGE, tmp_path).root / "usr/local/bin/ebb"
    played = subprocess.check_output(["qemu-aarch64", program, "simulate"], env={}, text=True)
    assert played == image("ebb", "simulate").stdout


@pytest.mark.parametrize("zone, status", [("Europe/Berlin", 0), ("US/Pacific", 0), ("No/Such", 2)])
def test_it_knows_the_time_zones(image, zone, status):
    done = image("ebb", "simulate", f"--disruption-window=Mon-Sun 00:00-24:00 {zone}")
    assert done.returncode == status, done.stderr


def pack(arch, archive, env=None, **options):
    env = {**os.environ, "BUILD": str(BUILD), **(env or {})}
    argv = [ROOT / "release" / "image.sh", arch, archive]
    return subprocess.run(argv, env=env, capture_output=True, text=True, **options)


def test_packing_it_again_gives_the_same_bytes(tmp_path):
    again = tmp_path / "again.tar"
    done = pack("amd64", again, {"TZ": "Asia/Tokyo"}, cwd=tmp_path, umask=0o077)
    assert done.returncode == 0, done.stderr
    assert inspect(again)["Labels"] == inspect(IMAGE)["Labels"], "the commit has changed"
    assert again.read_bytes() == IMAGE.read_bytes()


def test_packing_without_the_program_says_so_and_keeps_the_old_archive(tmp_path):
    archive = shutil.copy(built(IMAGE), tmp_path)
    done = pack("arm64", archive, {"BUILD": str(tmp_path)})
    assert done.returncode == 1 and "run make image ARCH=arm64" in done.stderr
    assert (tmp_path / IMAGE.name).read_bytes() == IMAGE.read_bytes()
