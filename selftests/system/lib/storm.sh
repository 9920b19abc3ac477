# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Storms of rdma_cm connections between the two sides of the topology.

readonly CM_STORM=$BUILD/tests/selftests/storm/cm-storm

# mad_window N: -1 is the default.
mad_window() {
  echo "$1" >/sys/module/hnsx/parameters/mad_window
}

is_ready() {
  grep -qx ready "$SCRATCH/$1"
}

# storm CLIENT_CONNECTS [SERVER_CONNECTS]: every connection is made, and then ended.
storm() {
  local side
  rm -f "$SCRATCH/go"
  # Beyond its backlog, a listener drops requests whatever the device.
  sysctl --quiet net.rdma_ucm.max_backlog=65536
  start server "$CM_STORM" "${ADDR[server]}" "$1" "${ADDR[client]}" "${2-0}" "$SCRATCH/go"
  start client "$CM_STORM" "${ADDR[client]}" "${2-0}" "${ADDR[server]}" "$1" "$SCRATCH/go"
  for side in server client; do
    WAIT_LIMIT=$PROGRAM_TIME_LIMIT wait_until is_ready $side || { show_output && false; }
  done
  touch "$SCRATCH/go"
  await_both
  expect_match "$(<"$SCRATCH/client")" "^disconnected $1 in"
}

# cm_count GROUP/MESSAGE...: the sum of the CM's own counters over both sides, as of cm_rx_msgs/req.
cm_count() {
  local side name value sum=0
  for side in $(distinct_sides); do
    for name; do
      read -r value <"/sys/class/infiniband/${DEV[$side]}/ports/1/$name"
      sum=$((sum + value))
    done
  done
  echo $sum
}
