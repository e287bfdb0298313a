"""The release scripts, on what a release build here does not meet: macOS, and things gone wrong."""

import json
import os
import subprocess
import tarfile

import pytest
import yaml

from release_files import ROOT

OTOOL = r"""#!/bin/sh
if [ "$1" = -L ]; then
  echo "$2:"
  sed 's/.*/\t& (compatibility version 1.0.0, current version 1.0.0)/' "$2"
else
  printf '          cmd LC_RPATH\n      cmdsize 48\n         path /clone/lib (offset 12)\n'
fi
"""
RECORDER = '#!/bin/sh\necho "${0##*/} $1 $2" >>"${0%/*}/calls"\n'


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)


def script(name, *args, path=""):
    env = {**os.environ, "PATH": f"{path}:{os.environ['PATH']}"}
    argv = [ROOT / "release" / name, *args]
    return subprocess.run(argv, env=env, capture_output=True, text=True)


class Mac:
    """A finished build. Each program or library is the list of what it loads."""

    def __init__(self, folder):
        self.build, self.conda, self.bin, self.out = (
            folder / name for name in ("build", "conda", "bin", "out")
        )
        write(self.bin / "otool", OTOOL)
        write(self.bin / "install_name_tool", RECORDER)
        write(self.bin / "codesign", RECORDER)
        write(self.bin / "clang++", "#!/bin/sh\necho clang version 19\n")
        header = self.conda / "include/json.hpp"
        write(self.bin / "ninja", f'#!/bin/sh\necho a.o\necho "    {header}"\n')
        write(self.build / "kubectl-ebb", "@rpath/libcurl.4.dylib\n/usr/lib/libSystem.B.dylib\n")
        write(self.build / "completions/kubectl_complete-ebb", "#!/bin/sh\n")
        compiler = f'set(CMAKE_CXX_COMPILER "{self.bin}/clang++")\n'
        write(self.build / "CMakeFiles/3.3.3/CMakeCXXCompiler.cmake", compiler)
        self.install("libcurl", "lib/libcurl.4.dylib", "@rpath/libz.dylib\n")
        self.install("libzlib", "lib/libz.dylib", "/usr/lib/libSystem.B.dylib\n")
        self.install("nlohmann_json", "include/json.hpp", "")
        self.install("libgrpc", "lib/libgrpc.dylib", "")

    def install(self, name, file, content):
        write(self.conda / file, content)
        cached = self.conda.parent / "cache" / name
        write(cached / "info/licenses/COPYING", f"The licence of {name}")
        record = {"name": name, "version": "1.0", "build": "h0", "license": "MIT", "files": [file]}
        record |= {"sha256": "0" * 64, "extracted_package_dir": str(cached)}
        write(self.conda / "conda-meta" / f"{name}.json", json.dumps(record))

    def pack(self, platform="darwin-arm64", version="1.2.3"):
        cache = {"PROJECT_VERSION": version, "PROJECT_DESCRIPTION": "ebb"}
        cache |= {f"CACHE_{part}_VERSION": 3 for part in ("MAJOR", "MINOR", "PATCH")}
        cache |= {"MAKE_PROGRAM": self.bin / "ninja"}
        lines = [f"CMAKE_{key}:STATIC={value}\n" for key, value in cache.items()]
        write(self.build / "CMakeCache.txt", "".join(lines))
        flags = (f"--platform={platform}", f"--prefix={self.conda}")
        return script("pack.py", self.build, self.out, *flags, path=self.bin)


@pytest.fixture
def mac(tmp_path):
    return Mac(tmp_path)


def test_a_mac_program_takes_its_libraries_and_their_licences(mac):
    assert mac.pack().stderr == ""
    with tarfile.open(mac.out / "kubectl-ebb-darwin-arm64.tar.gz") as archive:
        names = archive.getnames()
    assert [name for name in names if name.startswith("lib/")] == [
        "lib/libcurl.4.dylib", "lib/libz.dylib"
    ]
    assert [name.split("/")[1] for name in names if name.endswith("/COPYING")] == [
        "libcurl", "libzlib", "nlohmann_json"
    ]
    assert (mac.bin / "calls").read_text().splitlines() == [
        "install_name_tool -delete_rpath /clone/lib",
        "install_name_tool -add_rpath @executable_path/lib",
        "codesign --force --sign",
    ]


def test_a_library_from_elsewhere_is_refused(mac):
    write(mac.conda / "lib/libz.dylib", "/opt/homebrew/lib/libz.dylib\n")
    assert "loads /opt/homebrew/lib/libz.dylib" in mac.pack().stderr
    assert not mac.out.exists()


def test_a_file_with_no_package_or_licence_is_refused(mac):
    (mac.conda.parent / "cache/libzlib/info/licenses/COPYING").unlink()
    assert "the licence of libzlib is not known" in mac.pack().stderr
    (mac.conda / "conda-meta/libzlib.json").unlink()
    assert "libz.dylib, which is from no package" in mac.pack().stderr
    assert not mac.out.exists()


@pytest.mark.parametrize("url, start", [("", ""), ("https://ebb.test/v1/", "https://ebb.test/v1/")])
def test_the_manifest_has_each_platform_and_only_the_given_address(mac, url, start):
    mac.pack("darwin-amd64")
    mac.pack("darwin-arm64")
    write(mac.out / "ebb-image.tar", "")
    assert script("manifest.py", mac.out, "--url", url).stderr == ""
    spec = yaml.safe_load((mac.out / "ebb.yaml").read_text())["spec"]
    assert spec["version"] == "v1.2.3"
    assert [(entry["selector"]["matchLabels"], entry["uri"]) for entry in spec["platforms"]] == [
        ({"os": "darwin", "arch": arch}, f"{start}kubectl-ebb-darwin-{arch}.tar.gz")
        for arch in ("amd64", "arm64")
    ]
    assert len((mac.out / "SHA256SUMS").read_text().splitlines()) == 3


def test_the_manifest_refuses_a_leftover_of_another_version(mac):
    mac.pack("darwin-amd64", "1.2.2")
    mac.pack("darwin-arm64")
    assert "it has 1.2.2, 1.2.3" in script("manifest.py", mac.out).stderr
    assert not (mac.out / "ebb.yaml").exists()


def test_a_folder_that_is_no_sysroot_is_not_replaced(tmp_path):
    write(tmp_path / "notes", "mine")
    assert "is not a sysroot" in script("sysroot.py", "amd64", tmp_path).stderr
    assert (tmp_path / "notes").read_text() == "mine"


def test_a_build_folder_with_a_space_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("BUILD", str(tmp_path / "my build"))
    assert "Set BUILD to another folder" in script("build.sh", "amd64").stderr
    assert not list(tmp_path.iterdir())
