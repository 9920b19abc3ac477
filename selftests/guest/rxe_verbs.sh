#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# The verbs tests ($VERBS_TEST) between hnsx and the kernel's rxe, each making the requests in turn.
. "$TOP/selftests/lib/system.sh"
. "$TOP/selftests/lib/verbs.sh"

# What else shows on the wire: long messages, datagrams, NAKs, and the solicited bit.
ON_THE_WIRE='CommonTransfer.*:CommonDatagram.*:CommonRetry.*:CommonProtection.*:*Solicited*'
ON_THE_WIRE+=':CommonUnreliable.*'
[[ $KERNEL == 6.1 ]] || ON_THE_WIRE+=':CommonAtomicWrite.*'

check_clean_link() {
  check_verbs "$TOPOLOGY" "DataPath*:$ON_THE_WIRE-Hnsx*"
  use_ipv6
  check_verbs "$TOPOLOGY, ipv6" 'DataPathTransfer.Random*:CommonDatagram.AReply*'
}

check_lossy_link() {
  netem on
  watch_rxe
  check_verbs "$TOPOLOGY, lossy" 'DataPath*'
}

rxe_and_hnsx
check_verbs "$TOPOLOGY" 'ToRxe*'
check_clean_link
rxe_and_hnsx_routed
check_lossy_link
IN_ORDER=1 check "$TOPOLOGY, lossy: hnsx sent packets again" counted client retransmissions

rxe_and_hnsx
swap_sides
check_clean_link
rxe_and_hnsx_routed
swap_sides
check_lossy_link
IN_ORDER=1 check "$TOPOLOGY, lossy: hnsx saw gaps and duplicates" \
  counted server rx_out_of_sequence rx_duplicates
