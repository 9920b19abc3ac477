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

two_namespaces
for network in ipv4 vlan ipv6; do
  use_$network
  check "$network: 64 KiB SENDs leave as GSO batches" sends_take 200 3200
done
check "gso_max_segs 1 turns GSO off" without_gso

# rxe drops a packet whose ICRC is wrong, and it would have to be sent again and again.
rxe_and_hnsx
for network in ipv4 ipv6; do
  use_$network
  check "$network: rxe accepts the packets of GSO batches" sends_take 200 3200
done
