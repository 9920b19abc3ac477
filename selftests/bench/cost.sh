#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# In a guest whose clock counts instructions: what the whole system spends on one message.
. "$(dirname "$0")/lib.sh"
. "$(dirname "$0")/counting.sh"

# verbs_cost ROW ARGUMENT...
verbs_cost() {
  local count
  count=$(run_program message-cost "${@:2}")
  record "$1" "$type" "$count"
}

# qperf_cost ROW COLUMN TEST BYTES: qperf counts a round trip as two messages.
qperf_cost() {
  local count messages=1 options=(--unify_units --verbose --time 1 --msg_size "$4")
  [[ $3 != *_lat ]] || messages=2
  [[ $2 != siw ]] || options+=(--use_cm 1)
  start server qperf >/dev/null
  count=$(on client qperf "${options[@]}" "${ADDR[server]}" "$3" | awk -v messages=$messages '
    $1 == "msg_rate" { print messages * 1e9 / $3; found = 1 } END { exit !found }')
  kill_side server
  record "$1" "$2" "$count"
}

# veth_rows SUFFIX
veth_rows() {
  local verb
  for verb in write read send; do
    verbs_cost "veth$1, 64 KiB ${verb^^}" $verb 65536 4096 16 600
  done
  verbs_cost "veth$1, 64 KiB WRITE, MTU 1024" write 65536 1024 16 300
  verbs_cost "veth$1, 64 B WRITE, 64 deep" write 64 4096 64 20000
  verbs_cost "veth$1, 64 B READ, one at a time" read 64 4096 1 4000
}

# peer_rows SUFFIX: all are sends, since siw refuses the empty QP that qperf has for a WRITE or READ.
peer_rows() {
  qperf_cost "veth$1, 64 KiB SEND" siw rc_bw 65536
  qperf_cost "veth$1, 64 KiB SEND" sockets tcp_bw 65536
  qperf_cost "veth$1, 64 B WRITE, 64 deep" siw rc_bw 64
  qperf_cost "veth$1, 64 B WRITE, 64 deep" sockets tcp_bw 64
  qperf_cost "veth$1, 64 B READ, one at a time" siw rc_lat 64
  qperf_cost "veth$1, 64 B READ, one at a time" sockets udp_lat 64
}

turn_offloads_off() {
  local side
  for side in server client; do
    on $side ethtool --offload "${NETDEV[$side]}" tso off tx-udp-segmentation off >/dev/null
  done
}

for suffix in '' ' without offload'; do
  for type in hnsx rxe; do
    build_path veth $type
    [[ -z $suffix ]] || turn_offloads_off
    veth_rows "$suffix"
  done
  build_path veth siw
  [[ -z $suffix ]] || turn_offloads_off
  peer_rows "$suffix"
done
for type in hnsx rxe; do
  build_path own $type
  verbs_cost 'own address, 64 KiB WRITE' write 65536 4096 16 600
  verbs_cost 'own address, 64 B WRITE, 64 deep' write 64 4096 64 30000
  verbs_cost 'own address, 64 B READ, one at a time' read 64 4096 1 8000
done
print_counts hnsx rxe siw sockets
