#!/usr/bin/env bash
# Builds every image that the guest runs, into the OCI archive .live/images.tar. No image registry is asked.
set -euo pipefail
source test/live/build/cache.sh

released=ee9ab9a

bases() {
  debian bookworm "$1/debian.tar" busybox-static
  micromamba create --yes --quiet --always-copy --prefix "$1/node" --relocate-prefix /usr/local \
    --override-channels --channel conda-forge nodejs=22
  rm -rf "$1"/node/{include,conda-meta,share}
}

buildah() {
  command buildah --root "$cache/buildah" --runroot "$cache/buildah-run" --storage-driver overlay "$@"
}

# build NAME ARGUMENTS...
build() {
  echo "test:live: building $1" >&2
  buildah build --quiet --layers --force-rm --pull-never --isolation chroot --tag "$@" >/dev/null
}

# ship NAME ARGUMENTS...: builds it for the guest, with zstd, since gzip is slow under emulation.
ship() {
  build "$@"
  buildah push --quiet --compression-format zstd "$1" "oci:$work/layout:$1"
}

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

cached bases bases
cp -u .tools/bin/kube-scheduler "$cache/bases/"
base=(--file test/live/build/bases.Dockerfile "$cache/bases")
version=$(.tools/bin/kube-scheduler --version)
build docker.io/library/node:22-slim --target node "${base[@]}"
ship "registry.k8s.io/kube-scheduler:${version#Kubernetes }" --target kube-scheduler "${base[@]}"
ship docker.io/library/busybox:1.37 --target busybox "${base[@]}"
ship localhost/pause:live --target pause "${base[@]}"

# The Dockerfile's `npm ci` gets this machine's registry and authorities, by mounts that leave nothing in the image.
echo "registry=$(npm config get registry)" >"$work/npmrc"
npm=(--volume "$work/npmrc:/root/.npmrc:ro")
authorities=$(npm config get cafile)
[[ $authorities != null ]] || authorities=${NODE_EXTRA_CA_CERTS:-}
if [[ $authorities ]]; then
  echo cafile=/root/authorities.pem >>"$work/npmrc"
  npm+=(--volume "$authorities:/root/authorities.pem:ro")
fi

git cat-file -e "$released^{commit}" || fail "the upgrade starts from commit $released; run \`git fetch --unshallow\`"
rm -rf "$cache/released"
mkdir "$cache/released"
git archive "$released" | tar -x -C "$cache/released"
ship localhost/bobbin:released "${npm[@]}" "$cache/released"
ship localhost/bobbin:live "${npm[@]}" .

tar -cf "$cache/images.tar" -C "$work/layout" .
buildah rmi --prune >/dev/null
