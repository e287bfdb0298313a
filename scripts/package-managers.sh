# shellcheck shell=bash
# What the scripts that install packages share. They must run under a Mac's bash 3.2.

scripts=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
# shellcheck disable=SC2034
tools=${scripts%/*}/.tools

have() { command -v "$1" >/dev/null; }

# packages_of LIST SECTION...
packages_of() {
  local list=$scripts/$1 section
  for section in "${@:2}"; do
    awk -v wanted="[$section]" \
      '/^\[/ { on = ($0 == wanted); next } on && NF && !/^#/ { print $1 }' <"$list"
  done
}

# The Debian packages of the given sections that are not installed.
apt_missing() {
  local package status
  for package in $(packages_of packages.txt "$@"); do
    status=$(dpkg-query -W -f='${db:Status-Status}\n' "$package" 2>/dev/null || true)
    grep -qx installed <<<"$status" || echo "$package"
  done
}

# Those of the given packages that apt's lists offer.
apt_offered() {
  apt-cache madison "$@" 2>/dev/null | awk '/Packages$/ && !seen[$1]++ { print $1 }'
}

# Prints system or conda if the build folder has been configured, for it must stay with those.
source_of_build() {
  local cache
  for cache in "$1/CMakeCache.txt" "$1/demo/CMakeCache.txt"; do
    [[ -f $cache ]] || continue
    if grep -q '^CMAKE_TOOLCHAIN_FILE.*/Conda' "$cache"; then echo conda; else echo system; fi
    return
  done
}

have_conda() { have micromamba || have mamba || have conda || have pixi; }

# conda_install PREFIX PACKAGE...: makes the environment, or adds to it.
conda_install() {
  local verb=create installer=(pixi exec --channel conda-forge micromamba) name
  for name in conda mamba micromamba; do
    if have "$name"; then installer=("$name"); fi
  done
  if [[ -d $1/conda-meta ]]; then verb=install; else rm -rf "$1"; fi
  "${installer[@]}" "$verb" --yes --quiet --prefix "$1" --override-channels --channel conda-forge \
    "${@:2}"
}
