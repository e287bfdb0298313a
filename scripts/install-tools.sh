#!/usr/bin/env bash
# Puts the programs that the end-to-end tests run into .tools/bin, unless $K8S_BIN or PATH has
# them; `install-tools.sh lint` does so for the linters. A test whose program cannot be had is
# skipped, and pytest says so. With CI set, a missing program is a failure.
set -euo pipefail
# shellcheck source=scripts/package-managers.sh
source "$(dirname "$0")/package-managers.sh"

mkdir -p "$tools/bin"
PATH=${K8S_BIN:+$K8S_BIN:}$tools/bin:$PATH

# Installing these packages would also start a server, so only the programs are unpacked.
unpack_from_debian() {
  local package=$1 scratch=$tools/unpacked program wanted=()
  for program in "${@:2}"; do have "$program" || wanted+=("$program"); done
  if [[ ${#wanted[@]} -eq 0 ]] || ! have apt-get; then return; fi
  echo "Unpacking ${wanted[*]} from Debian's $package"
  rm -rf "$scratch"
  mkdir -p "$scratch/lists/partial"
  # Lists of its own need no root, and are there even if the system's were never fetched.
  local apt=(apt-get -qq -o "Dir::State::Lists=$scratch/lists" -o "Dir::Cache=$scratch"
    -o "APT::Sandbox::User=$(id -un)")
  if (cd "$scratch" && { apt-get -qq download "$package" 2>/dev/null ||
    { "${apt[@]}" update || true; "${apt[@]}" download "$package"; }; }); then
    dpkg-deb -x "$scratch"/*.deb "$scratch/root"
    for program in "${wanted[@]}"; do mv "$scratch/root/usr/bin/$program" "$tools/bin/"; done
  fi
  rm -rf "$scratch"
}

# install_from_conda ENVIRONMENT "PACKAGE..." "PROGRAM..."
install_from_conda() {
  local name=$1 program packages wanted=()
  read -ra packages <<<"$2"
  for program in $3; do have "$program" || wanted+=("$program"); done
  if [[ ${#wanted[@]} -eq 0 ]] || ! have_conda; then return; fi
  echo "Installing ${packages[*]} from conda-forge"
  rm -rf "${tools:?}/$name"
  conda_install "$tools/$name" "${packages[@]}" || return 0
  for program in "${wanted[@]}"; do ln -sf "../$name/bin/$program" "$tools/bin/$program"; done
}

needed_in_ci() {
  local program absent=()
  for program in "$@"; do have "$program" || absent+=("$program"); done
  if [[ -z ${CI:-} || ${#absent[@]} -eq 0 ]]; then return; fi
  echo "Not found: ${absent[*]}. CI skips nothing: put them on PATH, or install micromamba." >&2
  exit 1
}

if [[ ${1:-} == lint ]]; then
  install_from_conda actionlint actionlint actionlint
  # Before version 22, clang-tidy also walks the libraries' headers, and takes twice as long.
  install_from_conda clang-tidy "clang-tools=22 clang-22" clang-tidy-22
  needed_in_ci actionlint clang-tidy-22
  exit
fi

install_from_conda kubernetes "kubernetes-server=1.34 kubernetes-client=1.34" \
  "kube-apiserver kube-controller-manager kube-scheduler kubectl"
# For a system that conda-forge has no control plane for.
install_from_conda kubectl kubernetes-client=1.34 kubectl
install_from_conda helm kubernetes-helm helm
install_from_conda moto "moto=5.1 flask flask-cors" moto_server
unpack_from_debian prometheus prometheus promtool
if have kube-apiserver; then
  unpack_from_debian etcd-server etcd
  install_from_conda etcd etcd etcd
fi
needed_in_ci etcd kube-apiserver kube-controller-manager kube-scheduler kubectl helm promtool \
  prometheus moto_server
