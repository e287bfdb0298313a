#!/usr/bin/env bash
# Installs what is missing of the named sections of packages.txt: install-packages.sh build test
set -euo pipefail

list=$(dirname "$0")/packages.txt

packages_of() {
  awk -v wanted="[$1]" '/^\[/ { on = ($0 == wanted); next } on && NF && !/^#/ { print $1 }' "$list"
}

if ! command -v apt-get >/dev/null; then
  echo "This system has no apt-get. If the next step fails, install the equivalents of the" \
    "packages in $list ($*)." >&2
  exit 0
fi

missing=()
for section in "$@"; do
  for package in $(packages_of "$section"); do
    status=$(dpkg-query -W -f='${db:Status-Status}\n' "$package" 2>/dev/null || true)
    grep -qx installed <<<"$status" || missing+=("$package")
  done
done
[[ ${#missing[@]} -gt 0 ]] || exit 0

as_root=()
if [[ $EUID -ne 0 ]]; then
  if ! command -v sudo >/dev/null; then
    echo "Packages are missing, and there is no sudo. As root, run:" >&2
    echo "  apt-get update && apt-get install --no-install-recommends ${missing[*]}" >&2
    exit 1
  fi
  as_root=(sudo)
fi

echo "Installing ${missing[*]}"
# One unreachable source fails the update, though the packages may all be in the others.
"${as_root[@]}" apt-get update -qq || echo "apt-get update failed; trying the lists at hand." >&2
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
  apt-get install -y -qq --no-install-recommends -o DPkg::Lock::Timeout=300 "${missing[@]}"
