#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# "rdma resource show -r" dumps contexts as the device holds them, with the stash bits set.
. "$(dirname "$0")/lib.sh"

readonly BUFFER_SIZE=12345

# dump KIND: sets ID and BYTES for the one such object that the waiting server has.
dump() {
  local json
  ID=$(rdma resource show "$1" pid "$server" | grep -oE "(lqpn|$1n) [0-9]+")
  # shellcheck disable=SC2086
  json=$(rdma -json -raw resource show "$1" ${2-dev hnsx0} $ID)
  ID=${ID#* }
  [[ $json =~ \"data\":\[([0-9,]+)\] ]] || fail "no raw context in: $json"
  IFS=, read -ra BYTES <<<"${BASH_REMATCH[1]}"
}

# bits HIGH LOW: a field of the last dump.
bits() {
  local bit value=0
  for ((bit = $1; bit >= $2; bit--)); do
    value=$((value << 1 | BYTES[bit / 8] >> bit % 8 & 1))
  done
  echo $value
}

# A server that waits for its client has a CQ, an MR and a QP in INIT.
start_idle_server() {
  start server ibv_rc_pingpong -d hnsx0 -g "${GID[server]}" -s $BUFFER_SIZE
  await_server listens_on_tcp
  server=$(pgrep --parent "${PID[server]}")
}

cq_context_has_stash() {
  start_idle_server
  dump cq
  expect_equal "the size of the CQC" ${#BYTES[@]} 64
  expect_equal CQC_CQ_ST "$(bits 1 0)" 1
  expect_equal CQC_CQN "$(bits 55 32)" "$ID"
  expect_equal CQC_STASH "$(bits 63 63)" 1
}

qp_context_has_stash() {
  start_idle_server
  dump qp 'link hnsx0/1'
  expect_equal "the size of the QPC" ${#BYTES[@]} 512
  expect_equal QPC_QP_ST "$(bits 479 477)" 1
  expect_equal QPCEX_STASH "$(bits 2130 2130)" 1
}

mr_context_has_the_length() {
  start_idle_server
  dump mr
  expect_equal "the size of the MPT entry" ${#BYTES[@]} 64
  expect_equal MPT_ST "$(bits 1 0)" 1
  expect_equal MPT_LEN_L "$(bits 159 128)" $BUFFER_SIZE
}

own_address hnsx
check "the CQ context has the stash bit" cq_context_has_stash
check "the QP context has the stash bit" qp_context_has_stash
check "the MR context has the region's length" mr_context_has_the_length
