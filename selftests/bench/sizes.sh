#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# In a guest: bandwidth and latency over veth against the size of a message, for plots.gnuplot.
PROGRAM_TIME_LIMIT=30
. "$(dirname "$0")/lib.sh"

readonly SIZES=(64 512 4096 32768 262144) COLUMNS_IN_FILE=(hnsx rxe TCP)

for round in 1 2 3; do
  echo "Round $round of 3"
  for type in hnsx rxe; do
    build_path veth $type
    for size in "${SIZES[@]}"; do
      count=$((32 * 1024 * 1024 / (size + 3000)))
      record_perftest "bandwidth $size" $type write_bw --noPeak -s "$size" -n $count
      record_perftest "latency $size" $type send_lat -s "$size" -n $((20 + count / 50))
    done
  done
  two_namespaces
  for size in "${SIZES[@]}"; do
    record "bandwidth $size" TCP "$(tcp_figure tcp_bw "$size")"
    record "latency $size" TCP "$(tcp_figure tcp_lat "$size")"
  done
done

for what in bandwidth latency; do
  for size in "${SIZES[@]}"; do
    printf '%s' "$size"
    for column in "${COLUMNS_IN_FILE[@]}"; do printf ' %s' "$(summary "$what $size,$column")"; done
    echo
  done >"$RESULTS/$what.dat"
done
print_table hnsx rxe
