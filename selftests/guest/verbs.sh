#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# The verbs tests ($VERBS_TEST) from hnsx to hnsx, along each path that data can take.
. "$TOP/selftests/lib/system.sh"
. "$TOP/selftests/lib/verbs.sh"

# These do not depend on the path, and run once.
readonly PATHLESS="*Limits.*:HnsxScale.*:$SPECIAL"

copied_without_packets() {
  counted client local_copies
  never_counted client tx_packets rx_packets
}

sent_packets_only() {
  local side
  for side in $(distinct_sides); do
    counted "$side" tx_packets rx_packets
    never_counted "$side" rx_malformed rx_icrc_errors
  done
  never_counted server local_copies
}

# The link loses nothing here, so a packet that is handed to it twice would show.
received_no_more_than_was_sent() {
  local received sent
  received=$(counter server rx_packets)
  sent=$(counter client tx_packets)
  ((received <= sent)) || fail "$received packets came, but only $sent were sent"
}

recovered_from_loss() {
  counted client retransmissions
  counted server rx_out_of_sequence rx_duplicates
}

# More addresses than the table has room for: the last entry works, and the rest are left out.
fills_the_gid_table() {
  local gids=/sys/class/infiniband/${DEV[client]}/ports/1/gids host
  for host in {1..256}; do echo "address add fd00::$host/128 dev ${NETDEV[client]} nodad"; done | ip -batch -
  wait_until grep -q ^fd00 "$gids/255"
  [[ ! -e $gids/256 ]] || fail "the table is longer than the manual says"
  GID=([server]=255 [client]=254)
  run_verbs 'DataPathTransfer.*'
}

own_address hnsx
name="$TOPOLOGY, local_copy on"
check_verbs "$name" 'DataPath*'
IN_ORDER=1 check "$name: no packet was sent" copied_without_packets
check_verbs "$name" "-DataPath*:$SPECIAL"
check "$name: the example of a wide atomic" "$BUILD/provider/examples/versioned_pointer" hnsx0
use_ipv6
check_verbs "$name, ipv6" '*Datagram.*Grh*:*Datagram.AReply*:*Multicast.*'

own_address hnsx
local_copy off
name="$TOPOLOGY, local_copy off"
if on_every_path; then filter=-$PATHLESS; else filter='DataPath*:*Datagram.*:*Loopback.*'; fi
check_verbs "$name" "$filter"
IN_ORDER=1 check "$name: all went as packets" sent_packets_only

two_namespaces
check_verbs "$TOPOLOGY, ipv4" "-$PATHLESS:*Loopback.*"
use_ipv6
check_verbs "$TOPOLOGY, ipv6" 'DataPath*:*Datagram.*:*Multicast.*'
IN_ORDER=1 check "$TOPOLOGY: all went as packets" sent_packets_only
IN_ORDER=1 check "$TOPOLOGY: no packet left twice" received_no_more_than_was_sent

echo 8 >/sys/module/hnsx_soft/parameters/log_objects
own_address hnsx
echo 20 >/sys/module/hnsx_soft/parameters/log_objects
check_verbs "a small device" 'Counts.*'
check "a full GID table" fills_the_gid_table

# A new pair of devices, whose counters start from zero.
two_namespaces
netem on
check_verbs "$TOPOLOGY, lossy" 'DataPath*:HnsxOrdering.*:CommonTransfer.Empty*:Hnsx*Contend*:HnsxXrcTransfer.*:CommonAtomicWrite.*'
IN_ORDER=1 check "$TOPOLOGY, lossy: packets were sent again" recovered_from_loss
