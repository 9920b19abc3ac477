#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# In a guest: perftest on hnsx, rxe and siw, with TCP and memcpy as the limits. All take turns, since
# an emulator's speed drifts.
PROGRAM_TIME_LIMIT=30
. "$(dirname "$0")/lib.sh"

# bandwidth ROW VERB COUNT [OPTION...]: hnsx moves $FACTOR times as much, to take about as long.
bandwidth() {
  local count=$3
  [[ $type == rxe ]] || count=$(($3 * FACTOR))
  record_perftest "$1, MiB/s" "$type" "$2_bw" --noPeak -s "${BYTES-65536}" -n "$count" "${@:4}"
}

# three_verbs ROW COUNT MTU
three_verbs() {
  bandwidth "$1 WRITE" write "$2" -m "$3"
  bandwidth "$1 READ" read "$2" -m "$3" -o 16
  bandwidth "$1 SEND" send "$2" -m "$3"
}

# latency NAME VERB [OPTION...]
latency() {
  record_perftest "veth $1, us" "$type" "$2_lat" -n "${COUNT-500}" "${@:3}"
}

measure_rdma() {
  build_path own "$type"
  FACTOR=10 three_verbs 'own address 64 KiB' 800 4096

  build_path veth "$type"
  FACTOR=2 three_verbs 'veth MTU 4096 64 KiB' 500 4096
  FACTOR=2 three_verbs 'veth MTU 1024 64 KiB' 250 1024
  BYTES=64 FACTOR=3 bandwidth 'veth 64 B WRITE' write 10000
  latency '64 B READ' read -s 64 -o 16
  latency atomic atomic -o 16
  latency '64 B SEND' send -s 64
  # rxe overflows its CQ and hangs in about every other run of this.
  COUNT=100 PROGRAM_TIME_LIMIT=8 latency '64 B SEND -e' send -s 64 -e
  netem on 1%
  FACTOR=5 bandwidth 'lossy MTU 1024 64 KiB WRITE' write 20 -m 1024
}

# iWARP connects only through rdma_cm, and has no path MTU.
measure_siw() {
  local type=siw verb
  build_path veth siw
  for verb in write read send; do
    FACTOR=2 bandwidth "veth MTU 4096 64 KiB ${verb^^}" $verb 500 -R
  done
  BYTES=64 FACTOR=1 bandwidth 'veth 64 B WRITE' write 10000 -R
  latency '64 B READ' read -s 64 -R
  COUNT=100 latency '64 B SEND -e' send -s 64 -e -R
}

measure_limits() {
  record 'own address 64 KiB WRITE, MiB/s' limit "$("$PROGRAMS/memcpy-rate")"
  two_namespaces
  record 'veth MTU 4096 64 KiB WRITE, MiB/s' limit "$(tcp_figure tcp_bw 65536)"
  record 'veth 64 B SEND -e, us' limit "$(tcp_figure tcp_lat 64)"
}

for ((round = 1; round <= ROUNDS; round++)); do
  echo "Round $round of $ROUNDS"
  for type in hnsx rxe; do measure_rdma; done
  measure_siw
  measure_limits
done

print_table hnsx rxe
print_table hnsx siw
echo "The limit is memcpy for the own address, and TCP for veth."
print_table hnsx limit
