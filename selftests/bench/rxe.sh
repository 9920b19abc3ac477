#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# In a guest: perftest on hnsx and on rxe. The two take turns, since an emulator's speed drifts.
. "$(dirname "$0")/lib.sh"

readonly WORKLOADS=(
  'write_bw -s 65536 -n 500 -m 4096'
  'write_bw -s 65536 -n 300 -m 1024'
  'send_lat -s 64 -n 300'
)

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
