#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# The verbs tests ($VERBS_TEST) between hnsx and the kernel's rxe, each making the requests in turn.
. "$(dirname "$0")/lib.sh"
. "$(dirname "$0")/lib/verbs.sh"

# What else shows on the wire: long messages, datagrams, NAKs, and the solicited bit.
readonly ON_THE_WIRE='CommonTransfer.*:CommonDatagram.*:CommonRetry.*:CommonProtection.*:*Solicited*'

rxe_to_hnsx() {
  rxe_and_hnsx
  swap_sides
}

# An old ACK amid the responses to a READ makes rxe drop the connection, with a WARNING on which
# the case is run again. It warns only once, so each attempt loads it anew, with the topology.
run_lossy() {
  "$1"
  netem on
  run_verbs 'DataPath*'
}

# check_direction TOPOLOGY
check_direction() {
  "$1"
  check_verbs "$TOPOLOGY" "DataPath*:$ON_THE_WIRE-Hnsx*"
  use_ipv6
  check_verbs "$TOPOLOGY, ipv6" 'DataPathTransfer.Random*:CommonDatagram.AReply*'
  check_gtest "$TOPOLOGY, lossy" run_lossy "$1"
}

check_direction rxe_and_hnsx
check "$TOPOLOGY, lossy: hnsx sent packets again" counted client retransmissions
rxe_and_hnsx
check_verbs "$TOPOLOGY" 'ToRxe*'
check_direction rxe_to_hnsx
check "$TOPOLOGY, lossy: hnsx saw gaps and duplicates" \
  counted server rx_out_of_sequence rx_duplicates
