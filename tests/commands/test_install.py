"""What `make install` leaves works away from the clone."""

import subprocess

import pytest


@pytest.mark.parametrize("name", ["ebb", "kubectl-ebb"])
def test_an_installed_program_runs_the_demo_and_explains_a_dump(ebb, tmp_path, name):
    def run(*argv, **options):
        return subprocess.run(argv, check=True, capture_output=True, text=True, **options).stdout

    run("cmake", "--install", ebb.path.parent, "--prefix", tmp_path)
    alone = {"cwd": tmp_path, "env": {"PATH": str(tmp_path / "bin")}}
    assert '"violations": []' in run(name, "simulate", "-ojson", **alone)
    page = run(name, "explain", "-ohtml", "-f", "share/doc/ebb/examples/cluster.json", **alone)
    assert "kube-system/metrics-server holds gpu-1" in page and "<style>" in page
    prices = tmp_path / "share" / "doc" / "ebb" / "prices"
    assert (prices / "SOURCES.md").is_file() and (prices / "licenses" / "Apache-2.0.txt").is_file()
    assert (tmp_path / "share" / "man" / "man1" / f"{name}.1.gz").is_file()
    assert "explain" in run("kubectl_complete-ebb", "ex", **alone)
