#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# The stock programs between hnsx and the kernel's rxe, each as client and as server.
. "$TOP/selftests/lib/system.sh"

# perftest would ask hnsx for as many outstanding READs as rxe offers.
readonly DEPTH=--outs=16

check_clean_link() {
  local verb
  use_ipv6
  check "$TOPOLOGY: rping -V, ipv6" rping_pair 10 20000
  use_ipv4
  check "$TOPOLOGY: rping -V, ipv4" rping_pair 10 20000
  check "$TOPOLOGY: ibv_ud_pingpong -c" pingpong ud -s 4096 -e
  for verb in send write; do
    check "$TOPOLOGY: ib_${verb}_bw" perftest ${verb}_bw -s 65536 -n 50
  done
  check "$TOPOLOGY: ib_read_bw" perftest read_bw -s 65536 -n 50 $DEPTH
  check "$TOPOLOGY: ib_atomic_bw" perftest atomic_bw -n 200 $DEPTH
}

lost_packets_both_ways() {
  (($(packets_dropped server) > 0 && $(packets_dropped client) > 0))
}

# Little data, because each loss costs rxe a time-out.
check_lossy_link() {
  local verb
  netem on
  watch_rxe
  check "$TOPOLOGY, lossy: rping -V" rping_pair 4 10000
  for verb in send write; do
    check "$TOPOLOGY, lossy: ib_${verb}_bw" perftest ${verb}_bw -s 16384 -n 30 -t 4
  done
  check "$TOPOLOGY, lossy: ib_read_bw" perftest read_bw -s 16384 -n 30 -t 4 $DEPTH
  check "$TOPOLOGY, lossy: ib_atomic_bw" perftest atomic_bw -n 200 -t 4 $DEPTH
  IN_ORDER=1 check "$TOPOLOGY, lossy: packets were lost both ways" lost_packets_both_ways
}

rxe_and_hnsx
check_clean_link
swap_sides
check_clean_link

rxe_and_hnsx_routed
check_lossy_link
rxe_and_hnsx_routed
swap_sides
check_lossy_link
