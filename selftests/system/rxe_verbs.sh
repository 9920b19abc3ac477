#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# The verbs tests ($VERBS_TEST) between hnsx and the kernel's rxe, each making the requests in turn.
. "$(dirname "$0")/lib.sh"
. "$(dirname "$0")/lib/verbs.sh"

# What else shows on the wire: long messages, datagrams, NAKs, and the solicited bit.
ON_THE_WIRE='CommonTransfer.*:CommonDatagram.*:CommonRetry.*:CommonProtection.*:*Solicited*'
ON_THE_WIRE+=':CommonUnreliable.*'
[[ $KERNEL == 6.1 ]] || ON_THE_WIRE+=':CommonAtomicWrite.*'

rxe_to_hnsx() {
  rxe_and_hnsx
  swap_sides
}

# Under loss rxe may give up on a READ with a WARNING, and even report it as a success. The case is
# then run again, and each attempt takes only the tests that have not passed yet.
run_lossy() {
  local passed=$SCRATCH/passed status=0
  cat "$passed"
  [[ ! -e $passed.all ]] || return 0
  run_verbs "DataPath*-$(awk '{ printf "%s:", $4 }' "$passed")" | tee "$SCRATCH/attempt" || status=$?
  grep '^\[ *OK \]' "$SCRATCH/attempt" >>"$passed" || true
  ((status == 0)) && touch "$passed.all"
}

# check_direction TOPOLOGY
check_direction() {
  "$1"
  check_verbs "$TOPOLOGY" "DataPath*:$ON_THE_WIRE-Hnsx*"
  use_ipv6
  check_verbs "$TOPOLOGY, ipv6" 'DataPathTransfer.Random*:CommonDatagram.AReply*'
  "$1"
  netem on
  rm -f "$SCRATCH"/passed*
  touch "$SCRATCH/passed"
  check_gtest "$TOPOLOGY, lossy" run_lossy
}

check_direction rxe_and_hnsx
check "$TOPOLOGY, lossy: hnsx sent packets again" counted client retransmissions
rxe_and_hnsx
check_verbs "$TOPOLOGY" 'ToRxe*'
check_direction rxe_to_hnsx
check "$TOPOLOGY, lossy: hnsx saw gaps and duplicates" \
  counted server rx_out_of_sequence rx_duplicates
