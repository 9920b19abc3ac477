#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# The very same provider, under releases of rdma-core that lay their private interface out otherwise.
. "$TOP/selftests/lib/system.sh"
. "$TOP/selftests/lib/other_verbs.sh"
. "$TOP/selftests/lib/verbs.sh"

# runs_with PREFIX
runs_with() {
  expect_match "$(ldd "$(command -v ibv_rc_pingpong)")" "libibverbs.so.1 => $1/"
  pingpong rc -s 16384 -e -N
}

own_address hnsx
for release in "${OTHER_VERBS[@]}"; do
  name="rdma-core $release" prefix=$TOP/build/kernels/rdma-core-$release
  if [[ ! -e $prefix/lib/libibverbs.so.1 ]]; then
    skip "$name" "micromamba could not install it"
    continue
  fi
  export RDMAV_DRIVERS=$BUILD/provider/libibverbs/libhnsx LD_LIBRARY_PATH=$BUILD/provider:$prefix/lib
  check "$name: ibv_rc_pingpong -c -e -N" runs_with "$prefix"
  check "$name: the example of DCA" "$BUILD/provider/examples/dca" hnsx0 16
  [[ $release == "${OTHER_VERBS[-1]}" ]] || continue
  check "$name: rping -V" rping_pair 10 20000
  check_verbs "$name" "-*Limits.*:HnsxScale.*:*Churn*:*Thread*:$SPECIAL"
done

# The loop has left the newest release in force.
[[ -e $prefix/lib/libibverbs.so.1 ]] || return 0
check_verbs "$name" 'NewerHnsxFlush.*:NewerCommon*'
two_namespaces
check_verbs "$name, $TOPOLOGY" 'Newer*'
netem on
check_verbs "$name, $TOPOLOGY, lossy" 'NewerCommonFlush.Completes*'
[[ $KERNEL != 6.1 ]] || return 0
rxe_and_hnsx
check_verbs "$name, $TOPOLOGY" 'NewerCommon*'
swap_sides
check_verbs "$name, $TOPOLOGY" 'NewerCommon*'
