#!/usr/bin/env bash
# Packs the ebb that build.sh linked as an OCI archive, with no daemon and no root:
#   image.sh amd64|arm64 ARCHIVE
# SOURCE_URL, if set, is the repository's address for the image's labels.
set -euo pipefail
umask 022
export LC_ALL=C TZ=UTC

if [[ $# -ne 2 ]]; then
  echo "usage: $0 amd64|arm64 ARCHIVE" >&2
  exit 2
fi
arch=$1 archive=$2
here=$(dirname "$0")
built=${BUILD:-build}/release/$arch
sysroot=${BUILD:-build}/release/sysroot-$arch
if [[ ! -x $built/ebb ]]; then
  echo "$built/ebb is missing: run make image ARCH=$arch" >&2
  exit 1
fi

version=$("$here/version.sh")
revision=$(git -C "$here" rev-parse HEAD 2>/dev/null || true)
epoch=$(cd "$here" && python3 -c 'import common; print(common.epoch())')
created=$(date --date="@$epoch" +%FT%TZ)
user=65532

scratch=$(mktemp -d)
trap 'rm -rf "$scratch" "$archive.part"' EXIT

# Packs a folder so that its names and contents alone decide the bytes.
pack() {
  find "$1" -mindepth 1 -printf '%P\0' | sort -z |
    tar --create --directory="$1" --no-recursion --null --files-from=- --format=gnu \
      --mtime="@$epoch" --owner=0 --group=0 --numeric-owner
}

lay_out() {
  local root=$1
  install -D "$built/ebb" "$root/usr/local/bin/ebb"
  # cluster-autoscaler's Deployments start /cluster-autoscaler or ./cluster-autoscaler, and Draino's
  # start /draino.
  ln -s usr/local/bin/ebb "$root/cluster-autoscaler"
  ln -s usr/local/bin/ebb "$root/draino"

  install -D -m 644 {"$sysroot","$root"}/etc/ssl/certs/ca-certificates.crt
  mkdir -p "$root/usr/share/doc" "$root/home/nonroot" "$root/tmp"
  cp -RP {"$sysroot","$root"}/usr/share/zoneinfo
  # A link to a file that the image lacks, and a second copy that counts leap seconds.
  rm -rf "$root"/usr/share/zoneinfo/{localtime,right}
  "$here/notices.py" "$built" ebb "$root/usr/share/doc/ebb" \
    --also ca-certificates tzdata tzdata-legacy

  # A runtime takes HOME from here. The name and home are those of cluster-autoscaler's image.
  printf '%s\n' root:x:0:0:root:/:/sbin/nologin \
    "nonroot:x:$user:$user:nonroot:/home/nonroot:/sbin/nologin" >"$root/etc/passwd"
  printf '%s\n' root:x:0: "nonroot:x:$user:" >"$root/etc/group"
  printf '%s\n' "passwd: files" "group: files" "hosts: files dns" >"$root/etc/nsswitch.conf"

  chmod -R u=rwX,go=rX,a-s "$root"
  chmod 1777 "$root/tmp"
}

labels=(
  title=ebb
  "description=$(sed -n 's/^description: //p' "$here/../deploy/chart/Chart.yaml")"
  "version=$version"
  "created=$created"
  licenses=Apache-2.0
  ${revision:+"revision=$revision"}
  ${SOURCE_URL:+"source=$SOURCE_URL"}
)

lay_out "$scratch/root"
pack "$scratch/root" >"$scratch/layer.tar"

image=$scratch/oci:$version
umoci init --layout "$scratch/oci"
umoci new --image "$image"
umoci raw add-layer --image "$image" --history.created "$created" \
  --history.created_by "make image" "$scratch/layer.tar"
# No entry point, as in cluster-autoscaler's image: some Deployments name the program in `args`.
umoci config --image "$image" --no-history --created "$created" --os linux --architecture "$arch" \
  --config.user "$user:$user" --config.workingdir / --config.cmd /cluster-autoscaler \
  --config.env PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin \
  --config.exposedports 8085/tcp "${labels[@]/#/--config.label=org.opencontainers.image.}"
umoci gc --layout "$scratch/oci"
chmod -R u=rwX,go=rX,a-s "$scratch/oci"

mkdir -p "$(dirname "$archive")"
pack "$scratch/oci" >"$archive.part"
mv "$archive.part" "$archive"
echo "Wrote $archive: ebb $version for linux/$arch, $(($(stat -c %s "$archive") / 1000000)) MB"
