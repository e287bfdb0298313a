#!/usr/bin/env bash
# Prints where the compiler and libraries come from, system or conda: package-source.sh [BUILD]
set -euo pipefail
# shellcheck source=scripts/package-managers.sh
source "$(dirname "$0")/package-managers.sh"

apt_will_do() {
  have apt-get || return 1
  local libc missing
  # Debian 12's C library. It dates any derivative, even one whose apt has no lists yet.
  libc=$(dpkg-query -W -f='${Version}\n' libc6 2>/dev/null | head -n 1)
  dpkg --compare-versions "$libc" ge 2.36 || return 1
  # Debian 12 itself has them all, however stale its lists are.
  [[ $libc != *deb12* ]] || return 0
  missing=$(apt_missing build)
  [[ -n $missing && -n $(apt_offered make) ]] || return 0
  # shellcheck disable=SC2086
  [[ $(apt_offered $missing | sort) == "$(sort <<<"$missing")" ]]
}

configured=${1:+$(source_of_build "$1")}
if [[ -n $configured ]]; then
  echo "$configured"
elif apt_will_do; then
  echo system
else
  echo conda
fi
