#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Dynamic Context Attachment: its own verbs tests, the other tests and the stock programs on DCA
# QPs, and the pool's accounting.
. "$TOP/selftests/lib/system.sh"
. "$TOP/selftests/lib/verbs.sh"
. "$TOP/selftests/lib/stock_tools.sh"

readonly EXAMPLE=$BUILD/provider/examples/dca

a_bad_setting_is_named() {
  ! HNS_DCA=1 HNS_DCA_MAX_SIZE=lots ibv_devinfo &>"$SCRATCH/server" || fail "the device opened"
  expect_match "$(<"$SCRATCH/server")" "^hnsx: HNS_DCA_MAX_SIZE='lots' is not a size"
}

# example_within LIMIT UNIT: root may lock what it likes, unless it gives that up.
example_within() {
  HNS_DCA_UNIT_SIZE=$2 prlimit --memlock="$1" setpriv --bounding-set=-ipc_lock "$EXAMPLE" hnsx0 2 2>&1
}

the_pool_counts_against_memlock() {
  local output
  example_within $((2 << 20)) 1M
  ! output=$(example_within $((2 << 20)) 2M) || fail "the pool passed the limit"
  expect_match "$output" 'ibv_post_send: Cannot allocate memory'
  expect_match "$output" 'raise ulimit -l'
}

# The server has posted its receives, and waits for a client.
the_pool_goes_with_its_process() {
  HNS_DCA=1 HNS_DCA_UNIT_SIZE=1m start server ibv_rc_pingpong -d hnsx0 -g "${GID[server]}"
  wait_until counter_is server dca_pool_bytes $((1 << 20))
  expect_equal "attached QPs" "$(counter server dca_attached_qps)" 1
  kill_side server
  wait_until counter_is server dca_pool_bytes 0
  never_counted server dca_attached_qps dca_attached_bytes
}

own_address hnsx
check_verbs "$TOPOLOGY" 'HnsxDca*'
check "the example" "$EXAMPLE" hnsx0 200
check "a bad setting is named" a_bad_setting_is_named
check "the pool counts against RLIMIT_MEMLOCK" the_pool_counts_against_memlock
check "the pool goes with its process" the_pool_goes_with_its_process

# libibverbs then keeps registered pages from the child, so malloc must put nothing else in them.
RDMAV_FORK_SAFE=1 MALLOC_MMAP_THRESHOLD_=$((128 << 10)) \
  check_verbs "$TOPOLOGY, RDMAV_FORK_SAFE=1" '*Fork*'

# With no minimum, QPs lose their pages whenever they can.
HNS_DCA=1 HNS_DCA_UNIT_SIZE=4K HNS_DCA_MIN_SIZE=0 \
  check_verbs "$TOPOLOGY, HNS_DCA=1" "-*Datagram.*:*Multicast*:*Unreliable.*:*Xrc*:$SPECIAL"

# The two nodes' regions take a quarter of this limit, so every RC QP goes to the automatic pool.
within_2_mib() {
  local VERBS_UNDER=(prlimit --memlock=$((2 << 20)) setpriv --bounding-set=-ipc_lock)
  run_verbs "$1"
}
check_verbs "$TOPOLOGY, automatic pool" \
  'DataPathTransfer.*:*QpState.*:*Srq.*:HnsxDomain.*:HnsxBatch.*' within_2_mib

two_namespaces
tools=check_pingpongs
if on_every_path; then tools=check_stock_tools; fi
HNS_DCA=1 TOPOLOGY="$TOPOLOGY, HNS_DCA=1" $tools
IN_ORDER=1 check "$TOPOLOGY: the stock programs' QPs were attached" counted client dca_attaches
netem on
check_verbs "$TOPOLOGY, lossy" 'HnsxDcaStress.*'
IN_ORDER=1 check "$TOPOLOGY, lossy: pages were kept for retries" \
  counted client retransmissions dca_detach_refusals dca_attach_failures
