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
}

# build_for_kernel SERIES
build_for_kernel() {
  "$TOP/scripts/fetch-kernel" "$1"
  ONLY='' "$TOP/scripts/build-modules" "$KERNELS_DIR/$1/headers"
}
