# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Reads contexts back from hnsx0, through "rdma resource show -r".

readonly BUFFER_SIZE=12345

# read_context ARGUMENT...: sets BYTES to the context of the object that they name.
read_context() {
  local json
  json=$(rdma -j -r resource show "$@")
  [[ $json =~ \"data\":\[([0-9,]+)\] ]] || fail "no raw context in: $json"
  IFS=, read -ra BYTES <<<"${BASH_REMATCH[1]}"
}

# dump KIND: reads that of the one such object that the waiting server has.
dump() {
  local id
  id=$(rdma resource show "$1" pid "$server" | grep -owE "(lqpn|cqn|mrn) [0-9]+")
  # shellcheck disable=SC2086
  read_context "$1" ${2-dev hnsx0} $id
}

# bits HIGH LOW: a field of the last dump.
bits() {
  local bit value=0
  for ((bit = $1; bit >= $2; bit--)); do
    value=$((value << 1 | BYTES[bit / 8] >> bit % 8 & 1))
  done
  echo $value
}

# A server that waits for its client has a CQ of 301 entries, an MR and a QP in INIT.
start_idle_server() {
  start server ibv_rc_pingpong -d hnsx0 -g "${GID[server]}" -s $BUFFER_SIZE -r 300
  await_server listens_on_tcp
  server=$(pgrep --parent "${PID[server]}")
}

qp_context_has_stash() {
  start_idle_server
  dump qp 'link hnsx0/1'
  expect_equal "the size of the QPC" ${#BYTES[@]} 512
  expect_equal QPC_QP_ST "$(bits 479 477)" 1
  expect_equal QPCEX_STASH "$(bits 2130 2130)" 1
}
