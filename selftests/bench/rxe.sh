#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# In a guest: perftest on hnsx and on rxe. The two take turns, since an emulator's speed drifts.
. "$(dirname "$0")/lib.sh"

readonly WORKLOADS=(
  'write_bw -s 65536 -n 500 -m 4096'
  'write_bw -s 65536 -n 300 -m 1024'
  'send_lat -s 64 -n 300'
)

# build_path own|veth TYPE. rxe works in the initial namespace only, where both ends of its veth
# pair are local addresses; bound to their interfaces, its packets still cross the link.
build_path() {
  case $1-$2 in
    own-*) own_address "$2" ;;
    veth-hnsx) two_namespaces ;;
    veth-rxe)
      over_veth rxe '' rxe ''
      sysctl --quiet net.ipv4.conf.eth{0,1}.accept_local=1
      ;;
  esac
}

measure() {
  local workload
  build_path "$1" "$2"
  for workload in "${WORKLOADS[@]}"; do
    # shellcheck disable=SC2086
    record_perftest "$1 ib_$workload" "$2" $workload
  done
}

for ((round = 1; round <= ROUNDS; round++)); do
  echo "Round $round of $ROUNDS"
  for path in own veth; do
    measure $path hnsx
    measure $path rxe
  done
done

print_table hnsx rxe
