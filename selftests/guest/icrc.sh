#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# The ICRC of every packet on the wire is the one that an independent implementation computes.
. "$TOP/selftests/lib/system.sh"

capture() {
  NS["observer"]=${NS[server]}
  start observer tcpdump -i "${NETDEV[server]}" -Z root --immediate-mode -B 16384 -s 9000 -U \
    -w "$SCRATCH/roce.pcap" udp port 4791
  wait_until grep -qs 'listening on' "$SCRATCH/observer"

  # An odd size, for padding; rdma_cm adds UD packets.
  use_ipv4
  rping_pair 2 9001
  perftest atomic_lat -n 5
  use_ipv6
  rping_pair 2 9001

  kill "${PID[observer]}"
  wait "${PID[observer]}"
}

IN_ORDER=1
two_namespaces
# A capture would show a GSO batch as one long datagram. gso.sh has rxe check those.
for side in server client; do on $side ip link set "${NETDEV[$side]}" gso_max_segs 1; done
check "tcpdump captures SEND, WRITE, READ, atomic and UD traffic" capture
check "every ICRC agrees with scapy (IPv4) and zlib (IPv6)" \
  /usr/bin/python3 "$TOP/selftests/programs/check_icrc.py" "$SCRATCH/roce.pcap"
