#!/usr/bin/env bash
# Builds and packs kubectl-ebb for Linux into $BUILD/dist: dist.sh [amd64] [arm64]
set -euo pipefail

release=$(dirname "$0")
export BUILD=${BUILD:-$release/../build}
[[ $# -gt 0 ]] || set -- amd64 arm64

for arch in "$@"; do
  "$release/build.sh" "$arch" kubectl-ebb
  "$release/pack.py" "$BUILD/release/$arch" "$BUILD/dist" --platform "linux-$arch"
done
"$release/manifest.py" "$BUILD/dist" --url "${DOWNLOAD_URL:-}"
