#!/usr/bin/env bash
# Installs what is missing of the named sections: install-packages.sh build test
# EBB_PACKAGES=system takes packages.txt. EBB_PACKAGES=conda takes conda-packages.txt, and installs
# into .tools/conda. By default package-source.sh chooses. EBB_BUILD names the build folder.
set -euo pipefail
# shellcheck source=scripts/package-managers.sh
source "$(dirname "$0")/package-managers.sh"

fail() {
  printf '%s\n' "$@" >&2
  exit 1
}

apt_wanted() {
  local package
  for package in $(apt_missing "$@"); do
    # Ubuntu has Chromium only as a snap. Its tests are skipped there.
    if [[ $package != chromium* || -z $(apt_offered make) || -n $(apt_offered "$package") ]]; then
      printf '%s ' "$package"
    fi
  done
}

from_apt() {
  if ! have apt-get; then
    echo "This system has no apt-get. If the next step fails, install the equivalents of the" \
      "packages in $scripts/packages.txt ($*)." >&2
    return
  fi
  local missing as_root=()
  read -ra missing <<<"$(apt_wanted "$@")"
  [[ ${#missing[@]} -gt 0 ]] || return 0

  if [[ $EUID -ne 0 ]]; then
    have sudo || fail "Packages are missing, and there is no sudo. As root, run:" \
      "  apt-get update && apt-get install --no-install-recommends ${missing[*]}" \
      "Or use conda-forge, which needs no root: make PACKAGES=conda"
    as_root=(sudo)
  fi
  echo "Installing ${missing[*]}"
  # One unreachable source fails the update, though the packages may all be in the others.
  "${as_root[@]}" apt-get update -qq || echo "apt-get update failed; trying the lists at hand." >&2
  read -ra missing <<<"$(apt_wanted "$@")"
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends -o DPkg::Lock::Timeout=300 "${missing[@]}" ||
    fail "apt could not install them. To use conda-forge instead: make clean; make PACKAGES=conda"
}

from_conda() {
  local prefix=$tools/conda section package missing=()
  local record=$prefix/ebb-packages.txt
  for section in "$@"; do
    [[ -n $(packages_of conda-packages.txt "$section") ]] ||
      fail "This target needs Debian 12: conda-forge does not stand in for [$section] of" \
        "$scripts/packages.txt."
  done
  for package in $(packages_of conda-packages.txt "$@"); do
    grep -qsxF "$package" "$record" || missing+=("$package")
  done
  [[ ${#missing[@]} -gt 0 ]] || return 0

  have_conda || fail \
    "On this system ebb's compiler and libraries come from conda-forge, which needs no root." \
    "Install micromamba, conda or pixi (on a Mac: brew install micromamba), then run make again."
  echo "Installing into .tools/conda from conda-forge: ${missing[*]}"
  conda_install "$prefix" "${missing[@]}"
  printf '%s\n' "${missing[@]}" >>"$record"
}

chosen=${EBB_PACKAGES:-$("$scripts/package-source.sh")}
[[ $chosen == system || $chosen == conda ]] || fail "PACKAGES is system or conda, not \"$chosen\"."
configured=${EBB_BUILD:+$(source_of_build "$EBB_BUILD")}
[[ ${configured:-$chosen} == "$chosen" ]] ||
  fail "$EBB_BUILD/ was made with PACKAGES=$configured. Run make clean, or give another BUILD."
if [[ $chosen == conda ]]; then from_conda "$@"; else from_apt "$@"; fi
