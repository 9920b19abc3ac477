#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# usage: cpus.sh time|places
# In a guest: what a second CPU gains, or where the work of many streams runs.
. "$(dirname "$0")/lib.sh"
. "$TOP/selftests/lib/cpus.sh"

# programs_at_once ROW COUNT ARGUMENT...: each has its own connection, and a CPU to itself.
programs_at_once() {
  local cpu pid pids=()
  for ((cpu = 0; cpu < $2; cpu++)); do
    (taskset --pid --cpu-list $cpu $BASHPID >/dev/null && run_program message-cost "${@:3}") \
      >"$SCRATCH/nanoseconds$cpu" &
    pids+=($!)
  done
  for pid in "${pids[@]}"; do wait "$pid"; done
  record "$1" "$2 CPU" "$(awk '{ sum += 1e6 / $1 } END { print sum }' "$SCRATCH"/nanoseconds*)"
  rm "$SCRATCH"/nanoseconds*
}

time_of() {
  programs_at_once "$1, 1000/s" 2 "${@:2}"
  echo 0 >/sys/devices/system/cpu/cpu1/online
  programs_at_once "$1, 1000/s" 1 "${@:2}"
  echo 1 >/sys/devices/system/cpu/cpu1/online
}

if [[ $1 == places ]]; then
  two_namespaces
  packets_by_cpu 16 >/dev/null
  echo "16 streams come through CPU 0's queue. Packets checked and placed by each CPU: ${PACKETS[*]}"
  exit
fi

for ((round = 1; round <= ROUNDS; round++)); do
  build_path own hnsx
  time_of 'own address, 64 B WRITE' write 64 4096 64 100000
  build_path veth hnsx
  time_of 'veth, 64 B WRITE' write 64 4096 64 50000
  time_of 'veth, 64 KiB WRITE' write 65536 4096 16 1500
done
print_table '2 CPU' '1 CPU'
