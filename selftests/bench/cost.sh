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

# socket_cost ROW TEST BYTES: qperf counts a round trip as two messages.
socket_cost() {
  local count messages=1
  [[ $2 != *_lat ]] || messages=2
  count=$(run_qperf "$2" "$3" --verbose |
    awk -v messages=$messages '$1 == "msg_rate" { print messages * 1e9 / $3; found = 1 }
      END { exit !found }')
  record "$1" sockets "$count"
}

# siw_cost ROW TEST BYTES COUNT: siw connects only through rdma_cm, so perftest drives it. That must
# sleep instead of polling, which it cannot for a WRITE.
siw_cost() {
  local formula="$3 * 1e9 / 2^20 /"
  [[ $2 != *_lat ]] || formula='1000 *'
  perftest "$2" -R -e -s "$3" -n "$4" >/dev/null
  record "$1" siw "$(awk "BEGIN { print $formula $FIGURE }")"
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

# peer_rows SUFFIX
peer_rows() {
  siw_cost "veth$1, 64 KiB READ" read_bw 65536 1000
  siw_cost "veth$1, 64 KiB SEND" send_bw 65536 1000
  siw_cost "veth$1, 64 B WRITE, 64 deep" send_bw 64 10000
  siw_cost "veth$1, 64 B READ, one at a time" read_lat 64 1000
  socket_cost "veth$1, 64 KiB SEND" tcp_bw 65536
  socket_cost "veth$1, 64 B WRITE, 64 deep" tcp_bw 64
  socket_cost "veth$1, 64 B READ, one at a time" udp_lat 64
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
