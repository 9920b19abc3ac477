# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash disable=SC2034
# Stages one fault among 100 healthy QPs, and asks hnsx-doctor about it.

readonly DOCTOR=$BUILD/provider/doctor/hnsx-doctor
declare -A VICTIM # its QP's number on each side

# prepare_fault FAULT: see stage_fault.cpp. Each side's device must be visible here.
prepare_fault() {
  rm -f "$SCRATCH"/{go,stage}
  timeout --signal=KILL "$PROGRAM_TIME_LIMIT" "$BUILD/tests/selftests/programs/faults/stage-fault" "$1" \
    "$SCRATCH/go" --local="${DEV[client]}:${GID[client]}" --remote="${DEV[server]}:${GID[server]}" \
    &>"$SCRATCH/stage" &
  stager=$!
  wait_until grep -qs ^victim "$SCRATCH/stage" || { cat "$SCRATCH/stage" && false; }
  read -r _ 'VICTIM[client]' 'VICTIM[server]' <"$SCRATCH/stage"
}

# Sets COMPLETION to its status, its vendor_err and the text for that.
let_victim_complete() {
  touch "$SCRATCH/go"
  wait_until grep -qs ^completed "$SCRATCH/stage" || { cat "$SCRATCH/stage" && false; }
  COMPLETION=$(sed -n 's/^completed //p' "$SCRATCH/stage")
  echo "completed: $COMPLETION"
}

# The requester's, on one line.
status_of_victim() {
  rdma -dd resource show qp link "${DEV[client]}/1" lqpn "${VICTIM[client]}" | sed s/drv_//g | xargs
}

healthy_ones_still_work() {
  kill -0 "$stager" || fail "$(<"$SCRATCH/stage")"
}

# ask SIDE [ARGUMENT...]: sets REPORT and DOCTOR_STATUS.
ask() {
  DOCTOR_STATUS=0
  REPORT=$(on "$1" "$DOCTOR" "${DEV[$1]}" "${@:2}") || DOCTOR_STATUS=$?
  echo "$REPORT"
}

# firewall NAMESPACE HOOK RULE...: a firewall with that rule for RoCE.
firewall() {
  ip netns exec "$1" nft -f - <<END
table inet test {
  chain rules { type filter hook $2 priority 0; udp dport 4791 ${*:3}; }
}
END
}
