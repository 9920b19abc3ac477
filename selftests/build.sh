# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Builds what the tests in a guest need.

# build_for_system_tests [NAME...]: the programs of those scripts, or of all.
build_for_system_tests() {
  local name
  for name; do
    [[ -f $TOP/selftests/system/$name.sh ]] ||
      die "ONLY='$name', but there is no selftests/system/$name.sh"
  done
  "$TOP/scripts/build-cmake" provider
  if (($# == 0)) || (cd "$TOP/selftests/system" && grep -qE 'lib/(verbs|storm)' "${@/%/.sh}"); then
    "$TOP/scripts/build-cmake" tests hnsx-verbs-test cm-storm
  fi
  if (($# == 0)) || [[ " $* " == *' newer_verbs '* ]]; then build_for_newer_verbs; fi
}

# Debian 12 has only one rdma-core, so the other is conda-forge's. Without it, the test is skipped.
build_for_newer_verbs() {
  local prefix=$DOWNLOADS/rdma-core
  if [[ ! -f $prefix/lib/pkgconfig/libibverbs.pc ]] && ! micromamba create --quiet --yes \
    --prefix "$prefix" --override-channels --channel conda-forge 'rdma-core>=59,<66' >&2; then
    echo "note: micromamba could not install a newer rdma-core to test against" >&2
    return
  fi
  BUILD=$BUILD/newer-verbs PKG_CONFIG_PATH=$prefix/lib/pkgconfig "$TOP/scripts/build-cmake" provider
}

# build_for_kernel SERIES
build_for_kernel() {
  "$TOP/scripts/fetch-kernel" "$1"
  ONLY='' "$TOP/scripts/build-modules" "$KERNELS_DIR/$1/headers"
}
