#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# The verbs tests ($VERBS_TEST) between hnsx and the kernel's rxe, each making the requests in turn.
. "$(dirname "$0")/lib.sh"
. "$(dirname "$0")/lib/verbs.sh"

# What else shows on the wire: long messages, datagrams, NAKs, and the solicited bit.
readonly ON_THE_WIRE='CommonTransfer.*:CommonDatagram.*:CommonRetry.*:CommonProtection.*:*Solicited*'

check_direction() {
  use_ipv6
  check_verbs "$TOPOLOGY, ipv6" 'DataPathTransfer.Random*:CommonDatagram.AReply*'
  use_ipv4
  check_verbs "$TOPOLOGY" "DataPath*:$ON_THE_WIRE-Hnsx*"
  netem on
  check_verbs "$TOPOLOGY, lossy" 'DataPath*'
}

rxe_and_hnsx
check_direction
check "$TOPOLOGY, lossy: hnsx sent packets again" counted client retransmissions
netem off

rxe_and_hnsx
swap_sides
check_direction
check "$TOPOLOGY, lossy: hnsx saw gaps and duplicates" \
  counted server rx_out_of_sequence rx_duplicates
