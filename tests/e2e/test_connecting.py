"""`ebb explain` on a live cluster: each way to log in, and each way to be turned away."""

import contextlib
import json
import select
import socket
import socketserver
import ssl
import threading

import pytest

from lab_api import HOST, free_ports
from lab_pki import Pki, write_kubeconfig
from objects import account, config_map, node, rule


@pytest.fixture(scope="module")
def cluster(shared_lab):
    shared_lab.apply(node("worker", "workers"))
    return shared_lab


@pytest.fixture
def token(cluster):
    config = json.loads((cluster.directory / "kubeconfig-token").read_text())
    return config["users"][0]["user"]["token"]


@pytest.fixture
def kubeconfig(cluster, token, tmp_path):
    """Writes one that works, but for what is given."""

    def write(user=None, **fields):
        entry = {
            "server": f"https://{HOST}:{cluster.port}",
            "certificate-authority": str(cluster.pki.directory / "ca.crt"),
        }
        entry |= {name.replace("_", "-"): value for name, value in fields.items()}
        path = write_kubeconfig(tmp_path / "config", entry, user or {"token": token})
        return f"--kubeconfig={path}"

    return write


def sees_worker(ebb, *args, env=None):
    return [n["name"] for n in ebb.json("explain", *args, env=env)["nodes"]] == ["worker"]


def refusal(ebb, *args, status=3, env=None):
    done = ebb("explain", *args, env=env)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (status, "", 1), done.stderr
    return done.stderr


def test_logs_in_by_certificate_token_and_token_file(cluster, ebb, kubeconfig, token, tmp_path):
    assert sees_worker(ebb, env={"KUBECONFIG": str(cluster.kubeconfig)})
    assert sees_worker(ebb, kubeconfig())
    (tmp_path / "token").write_text(f"{token}\n")
    assert sees_worker(ebb, kubeconfig({"tokenFile": "token"}))


def test_flags_alone_are_enough(cluster, ebb, token):
    pki, server = cluster.pki.directory, f"--server=https://{HOST}:{cluster.port}"
    assert sees_worker(ebb, server, f"--token={token}", "--insecure-skip-tls-verify")
    files = {"certificate-authority": "ca.crt", "client-certificate": "admin.crt"}
    files["client-key"] = "admin.key"
    assert sees_worker(ebb, server, *(f"--{flag}={pki / name}" for flag, name in files.items()))


@pytest.mark.parametrize("gives", ["token", "certificate"])
def test_logs_in_through_a_plugin(cluster, ebb, kubeconfig, token, tmp_path, gives):
    version = "client.authentication.k8s.io/v1"
    certificate = {
        "clientCertificateData": (cluster.pki.directory / "admin.crt").read_text(),
        "clientKeyData": (cluster.pki.directory / "admin.key").read_text(),
    }
    status = {"token": token} if gives == "token" else certificate
    answer = tmp_path / "answer.json"
    credential = {"kind": "ExecCredential", "apiVersion": version, "status": status}
    answer.write_text(json.dumps(credential))
    plugin = {"apiVersion": version, "command": "cat", "args": [str(answer)]}
    assert sees_worker(ebb, kubeconfig({"exec": plugin}))


def test_a_wrong_token_is_refused_and_not_shown(ebb, kubeconfig):
    message = refusal(ebb, kubeconfig({"token": "not-the-token"}))
    assert "refused the login" in message and "not-the-token" not in message


def test_the_server_is_verified_by_authority_and_name(ebb, kubeconfig, tmp_path):
    other = Pki(tmp_path / "other").create().directory
    assert sees_worker(ebb, kubeconfig(tls_server_name="localhost"))
    for wrong in (
        {"certificate_authority": str(other / "ca.crt")},
        {"certificate_authority": ""},
        {"tls_server_name": "elsewhere.test"},
    ):
        assert "cannot trust the certificate" in refusal(ebb, kubeconfig(**wrong))


def test_the_systems_authorities_count_only_without_the_kubeconfigs(
    cluster, ebb, kubeconfig, tmp_path
):
    pki, other = cluster.pki.directory, Pki(tmp_path / "other").create().directory
    for env in ({"SSL_CERT_FILE": str(pki / "ca.crt")}, {"SSL_CERT_DIR": f"/no/such:{pki}"}):
        assert sees_worker(ebb, kubeconfig(certificate_authority=""), env=env)
        wrong = kubeconfig(certificate_authority=str(other / "ca.crt"))
        assert "cannot trust the certificate" in refusal(ebb, wrong, env=env)
    none = {"SSL_CERT_FILE": "/no/such", "SSL_CERT_DIR": "/no/such"}
    assert "ca-certificates" in refusal(ebb, kubeconfig(certificate_authority=""), env=none)


def test_a_key_that_does_not_fit_is_bad_input(cluster, ebb, kubeconfig):
    pki = cluster.pki.directory
    user = {"client-certificate": str(pki / "admin.crt"), "client-key": str(pki / "server.key")}
    assert "certificates" in refusal(ebb, kubeconfig(user), status=2)


def test_a_closed_or_silent_port_is_named(ebb, kubeconfig):
    (port,) = free_ports(1)
    nowhere = kubeconfig(server=f"https://{HOST}:{port}")
    assert f"at https://{HOST}:{port}: Connection refused" in refusal(ebb, nowhere)
    with socket.create_server((HOST, port)):
        assert "no answer within 1s" in refusal(ebb, nowhere, "--request-timeout=1s")


@contextlib.contextmanager
def tunnel(cluster, pki=None):
    """A proxy's address, and what it is asked. With `pki` it speaks TLS."""
    asked = set()

    class Tunnel(socketserver.BaseRequestHandler):
        def handle(self):
            asked.add(self.request.recv(4096).split(b" HTTP/")[0].decode())
            with socket.create_connection((HOST, cluster.port)) as upstream:
                self.request.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
                other = {self.request: upstream, upstream: self.request}
                while data := (end := select.select(list(other), [], [])[0][0]).recv(65536):
                    other[end].sendall(data)

    with socketserver.ThreadingTCPServer((HOST, 0), Tunnel) as proxy:
        if pki:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(pki / "server.crt", pki / "server.key")
            proxy.socket = context.wrap_socket(proxy.socket, server_side=True)
        threading.Thread(target=proxy.serve_forever).start()
        try:
            yield f"{HOST}:{proxy.server_address[1]}", asked
        finally:
            proxy.shutdown()


def test_a_proxy_is_verified_like_the_server(cluster, ebb, kubeconfig, tmp_path):
    other = Pki(tmp_path / "other").create().directory
    env = {"SSL_CERT_FILE": str(cluster.pki.directory / "ca.crt"), "SSL_CERT_DIR": str(other)}
    with tunnel(cluster, other) as (address, asked):
        url = f"https://{address}"
        assert "cannot trust" in refusal(ebb, kubeconfig(proxy_url=url), env=env) and not asked
        assert sees_worker(ebb, kubeconfig(proxy_url=url, certificate_authority=""), env=env)
        assert asked


def test_goes_through_the_kubeconfigs_proxy(cluster, ebb, kubeconfig):
    with tunnel(cluster) as (address, asked):
        url = f"http://jo:hush@{address}"
        assert sees_worker(ebb, kubeconfig(proxy_url=url, tls_server_name="localhost"))
    assert asked == {f"CONNECT {HOST}:{cluster.port}"}
    message = refusal(ebb, kubeconfig(proxy_url=url))
    assert "through the proxy" in message and "hush" not in message


def test_a_missing_right_gives_a_partial_answer_that_names_it(cluster, ebb, kubeconfig):
    cluster.apply(*account("viewer", [rule("", "nodes pods", "list")]))
    answer = ebb.json("explain", kubeconfig(), "--as=system:serviceaccount:kube-system:viewer")
    assert [n["name"] for n in answer["nodes"]] == ["worker"]
    warnings = " ".join(answer["warnings"])
    assert "poddisruptionbudgets.policy" in warnings and "machine" not in warnings.lower()
    assert 'User "nobody" cannot list resource "nodes"' in refusal(ebb, kubeconfig(), "--as=nobody")


def test_finds_the_status_config_map_beyond_the_first_page(cluster, ebb, kubeconfig):
    for number in range(520):
        filler = config_map(f"filler-{number}", {}, "default")
        cluster.api.create("/api/v1/namespaces/default/configmaps", filler)
    health = {"cloudProviderTarget": 1, "minSize": 1, "maxSize": 7}
    listed = json.dumps([{"name": "workers", "health": health}])
    text = f"autoscalerStatus: Running\nnodeGroups: {listed}"
    cluster.apply(config_map("cluster-autoscaler-status", {"status": text}))
    groups = ebb.json("explain", kubeconfig(), "--node-group-label=pool")["groups"]
    assert [(g["name"], g["min"], g["max"]) for g in groups] == [("workers", 1, 7)]
