#!/usr/bin/env bash
# write-man-pages.sh EBB KUBECTL_EBB DIR: the compressed man pages, in DIR/man1 and DIR/man7.
set -euo pipefail
ebb=$1 plugin=$2 folder=$3

# page FILE PROGRAM [TOPIC]. With -n, gzip records no time.
page() { "$2" help "${@:3}" -o man | gzip -9n >"$folder/$1.gz"; }

mkdir -p "$folder/man1" "$folder/man7"
page man1/ebb.1 "$ebb"
page man7/ebb-flags.7 "$ebb" flags
# The first word completes to every command; the last line is a directive for the shell.
commands=$("$ebb" __complete "" | grep -v '^:')
for command in $commands; do
  page "man1/ebb-$command.1" "$ebb" "$command"
done
page man1/kubectl-ebb.1 "$plugin" all
