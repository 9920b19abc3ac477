# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Where the engine's work runs.

readonly TRACING=/sys/kernel/debug/tracing

# packets_by_cpu QPS: that many streams come to the server through one queue, which is CPU 0's. Sets
# PACKETS to the number that each CPU has checked and placed.
packets_by_cpu() {
  local cpu event=$TRACING/events/hnsx/hnsx_rx
  echo 1 | on server tee "/sys/class/net/${NETDEV[server]}"/queues/rx-0/rps_cpus >/dev/null
  echo "dev == \"${DEV[server]}\"" >$event/filter
  : >$TRACING/trace
  echo 1 >$event/enable
  perftest write_bw -s 65536 -m 4096 -n 100 -t 8 -q "$1"
  echo 0 | tee $event/enable >$event/filter
  PACKETS=()
  for ((cpu = 0; cpu < $(nproc); cpu++)); do
    PACKETS+=("$(awk '/^(entries|overrun):/ { sum += $2 } END { print sum }' \
      $TRACING/per_cpu/cpu$cpu/stats)")
  done
}
