#!/usr/bin/env bash
# Fuzzes the parsers under the address and undefined-behaviour sanitizers, one after another:
#   fuzz.sh [SECONDS [TARGET...]]
# What a target learns, and any input that breaks it, is kept in build-fuzz/.
set -euo pipefail
cd "$(dirname "$0")/.."

seconds=${1:-600}
targets=("${@:2}")
[[ ${#targets[@]} -gt 0 ]] || mapfile -t targets < <(ls fuzz/seeds)
build=${BUILD:-build-fuzz}

scripts/install-packages.sh build sanitize
cmake -G Ninja -S . -B "$build" --log-level=WARNING -DCMAKE_CXX_COMPILER=clang++-19 \
  -DCMAKE_BUILD_TYPE=Debug -DCMAKE_CXX_FLAGS_DEBUG="-O1 -g1" -DEBB_TESTS=OFF -DEBB_FUZZ=ON
cmake --build "$build" --target "${targets[@]/%/_fuzz}"
for target in "${targets[@]}"; do
  mkdir -p "$build/corpus/$target"
  "$build/fuzz/${target}_fuzz" -max_total_time="$seconds" -timeout=20 -print_final_stats=1 \
    -artifact_prefix="$build/$target-" "$build/corpus/$target" "fuzz/seeds/$target"
done
