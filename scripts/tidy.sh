#!/usr/bin/env bash
# Runs clang-tidy on a finished build's units, a whole library at a time: tidy.sh BUILD [PATTERN]
set -euo pipefail
cd "$(dirname "$0")/.."

build=${1:?usage: tidy.sh BUILD [PATTERN]}
PATH=$PWD/.tools/bin:$PATH
if ! command -v clang-tidy-22 >/dev/null; then
  echo "clang-tidy-22 is missing: install micromamba, then run scripts/install-tools.sh lint" >&2
  exit 1
fi
echo "-- clang-tidy"
# Without the precompiled header, a unit has less to check, and one that lacks an include fails.
commands=$build/tidy
mkdir -p "$commands"
sed -E 's/-Xclang -include-pch -Xclang [^ ]+ -Xclang -include -Xclang [^ ]+//' \
  "$build/compile_commands.json" >"$commands/compile_commands.json"
# Units lie in the build folder, which may be anywhere, so the configuration is named outright.
sed -n 's/^ *"file": "\(.*\)",\{0,1\}$/\1/p' "$build/compile_commands.json" |
  grep -v '\.pb\.cc$' | grep -E "${2:-.}" | sort -u |
  xargs -d '\n' -n 1 -P "$(nproc)" clang-tidy-22 -p "$commands" --quiet --config-file=.clang-tidy \
    --extra-arg=-Wno-error --extra-arg=-fno-caret-diagnostics

# Only the static programs have these, and this build does not.
clang-tidy-22 --quiet --config-file=.clang-tidy release/left_out.cc release/static_start.cc \
  -- -std=c++20 -fno-caret-diagnostics
