#!/usr/bin/env bash
# Runs clang-tidy on a finished build's units, a whole library at a time: tidy.sh BUILD [PATTERN]
set -euo pipefail
cd "$(dirname "$0")/.."

build=${1:?usage: tidy.sh BUILD [PATTERN]}
echo "-- clang-tidy"
# Without the precompiled header, a unit has less to check, and one that lacks an include fails.
commands=$build/tidy
mkdir -p "$commands"
sed -E 's/-Xclang -include-pch -Xclang [^ ]+ -Xclang -include -Xclang [^ ]+//' \
  "$build/compile_commands.json" >"$commands/compile_commands.json"
# Units lie in the build folder, which may be anywhere, so the configuration is named outright.
sed -n 's/^ *"file": "\(.*\)",\{0,1\}$/\1/p' "$build/compile_commands.json" |
  grep -v '\.pb\.cc$' | grep -E "${2:-.}" | sort -u |
  xargs -d '\n' -n 1 -P "$(nproc)" clang-tidy-19 -p "$commands" --quiet --config-file=.clang-tidy \
    --extra-arg=-Wno-error --extra-arg=-fno-caret-diagnostics

# Only the static programs have these, and this build does not.
clang-tidy-19 --quiet --config-file=.clang-tidy release/left_out.cc release/static_start.cc \
  -- -std=c++20 -fno-caret-diagnostics
