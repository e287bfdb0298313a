#!/usr/bin/env bash
# Links static programs into $BUILD/release/ARCH: build.sh amd64|arm64 [kubectl-ebb] [ebb]
set -euo pipefail

arch=${1:?name a processor: amd64 or arm64}
shift
root=$(cd "$(dirname "$0")/.." && pwd -P)
release=$(realpath -m "${BUILD:-$root/build}/release")
if [[ $release == *[[:space:]]* ]]; then
  echo "pkg-config cannot use \"$release\", which has white space. Set BUILD to another folder." >&2
  exit 1
fi

[[ -f $release/$arch/build.ninja ]] ||
  echo "Building for $arch. The first time, that takes about ten minutes on two cores."
"$root/release/sysroot.py" "$arch" "$release/sysroot-$arch"
cmake -G Ninja -S "$root" -B "$release/$arch" --log-level=WARNING -DEBB_TESTS=OFF \
  --toolchain "$root/release/cmake/Target.cmake" -DEBB_ARCH="$arch" \
  -DCMAKE_SYSROOT="$release/sysroot-$arch"
cmake --build "$release/$arch" --target "${@:-kubectl-ebb}"
