#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Long messages cross the link in GSO batches, whose packets are sound once the kernel has cut them.
. "$TOP/selftests/lib/system.sh"
. "$TOP/selftests/lib/verbs.sh"

link_packets() {
  on client cat "/sys/class/net/${NETDEV[client]}/statistics/tx_packets"
}

# sends_take LEAST MOST: so many of the link's packets, for 6400 of RoCE.
sends_take() {
  local before taken
  before=$(link_packets)
  pingpong rc -s 65536 -m 1024
  taken=$(($(link_packets) - before))
  ((taken >= $1 && taken <= $2)) || fail "the link counted $taken packets"
  [[ ${DEV[server]} == rxe* ]] || counter_is server rx_icrc_errors 0
}

without_gso() {
  on client ip link set "${NETDEV[client]}" gso_max_segs 1
  sends_take 6400 64000
}

# They would be cut before the link sees them, so only IP can tell.
without_checksum_offload() {
  local before
  on client ethtool --offload "${NETDEV[client]}" tx off
  before=$(ip_sends)
  pingpong rc -s 65536 -m 1024
  (($(ip_sends) - before >= 6400)) || fail "IP sent only $(($(ip_sends) - before)) times"
}

# stack_count SIDE NAME...: the sum of those counters of nstat's.
stack_count() {
  on "$1" nstat --ignore --noupdate --zeros "${@:2}" | awk '!/^#/ { sum += $2 } END { print sum }'
}

ip_sends() { stack_count client IpOutRequests; }
udp_datagrams() { stack_count server UdpInDatagrams Udp6InDatagrams; }

arrive_whole() {
  local before
  before=$(udp_datagrams)
  pingpong rc -s 65536 -m 1024
  (($(udp_datagrams) - before < 3200)) || fail "UDP counted $(($(udp_datagrams) - before)) datagrams"
}

# foreign_batch LAST QPN...: one packet for each, of 32 bytes but for the last, with no valid ICRC.
foreign_batch() {
  on client python3 - "${ADDR[server]}" "$@" <<'END'
import socket, sys
UDP_SEGMENT = 103
address, last, *qpns = sys.argv[1:]
batch = b"".join(b"\x64\0\xff\xff" + int(qpn).to_bytes(4, "big") + bytes(24) for qpn in qpns)
sender = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
sender.setsockopt(socket.SOL_UDP, UDP_SEGMENT, 32)
sender.sendto(batch[:len(batch) - 32 + int(last)], (address, 4791))
END
}

each_packet_goes_to_its_own_qp() {
  foreign_batch 32 1 1 1
  foreign_batch 32 9999 9999
  foreign_batch 32 1 9999 1 9999
  foreign_batch 5 1 1
  wait_until counter_is server rx_malformed 1
  counter_is server rx_icrc_errors 6
  counter_is server rx_no_qp 4
}

two_namespaces
for network in ipv4 vlan ipv6; do
  use_$network
  check "$network: 64 KiB SENDs leave as GSO batches" sends_take 200 3200
  check "$network: they are received whole" arrive_whole
done
check "gso_max_segs 1 turns GSO off" without_gso

two_namespaces
check "an interface without checksum offload gets no batches" without_checksum_offload
check "each packet of another program's batch goes to its own QP" each_packet_goes_to_its_own_qp

# rxe drops a packet whose ICRC is wrong, and it would have to be sent again and again.
rxe_and_hnsx
for network in ipv4 ipv6; do
  use_$network
  check "$network: rxe accepts the packets of GSO batches" sends_take 200 3200
done
