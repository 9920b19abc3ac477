# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Builds what the tests in a guest need.
. "$TOP/selftests/lib/other_verbs.sh"

# build_for_scripts SERIES SCRIPT...: the programs that those scripts run on that kernel.
build_for_scripts() {
  local kernel=$1
  shift
  "$TOP/scripts/build-cmake" provider
  if grep -qE 'lib/(verbs|storm)' "$@"; then "$TOP/scripts/build-cmake" tests hnsx-verbs-test cm-storm; fi
  if grep -q lib/diagnosis "$@"; then "$TOP/scripts/build-cmake" tests stage-fault; fi
  if [[ $* == */metrics.sh* ]]; then "$TOP/scripts/fetch-node-exporter"; fi
  if grep -q lib/links "$@"; then "$TOP/scripts/build-cmake" tests link-load; fi
  if [[ $* == */rdma_core.sh* ]]; then "$TOP/scripts/build-cmake" tests fake-gpu; fi
  if [[ $* == */newer_verbs.sh* ]]; then fetch_newer_verbs; fi
  if [[ $* == */iser.sh* ]]; then "$TOP/scripts/install-packages" iser; fi
  # What users install is built without HNSX_TESTING.
  if [[ $* == */install.sh* ]]; then
    BUILD=$BUILD/installed build_for_kernel "$kernel" 0
    BUILD=$BUILD/installed "$TOP/scripts/build-cmake" provider
  fi
}

# Debian has only one rdma-core, so the others are conda-forge's. Without them, the tests are skipped.
fetch_newer_verbs() {
  local release prefix
  for release in "${OTHER_VERBS[@]}"; do
    prefix=$DOWNLOADS/rdma-core-$release
    [[ -f $prefix/lib/libibverbs.so.1 ]] || micromamba create --quiet --yes --prefix "$prefix" \
      --override-channels --channel conda-forge "rdma-core=$release" >&2 ||
      echo "note: micromamba could not install rdma-core $release to test against" >&2
  done
}

# build_for_kernel SERIES [HNSX_TESTING]
build_for_kernel() {
  "$TOP/scripts/fetch-kernel" "$1"
  HNSX_TESTING=${2-1} ONLY='' "$TOP/scripts/build-modules" "$KERNELS_DIR/$1/headers"
}
