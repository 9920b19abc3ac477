#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Each allocation and each command fails in turn while a device comes up.
. "$TOP/selftests/lib/system.sh"
. "$TOP/selftests/lib/faults.sh"
. "$(dirname "$0")/lib/allocations.sh"

readonly ADD_LINK=(rdma link add hnsx0 type hnsx netdev eth0)
# Scratch lends the device 2,000 pages in one loop; these reach its second turn.
readonly SCRATCH_CODE=7Scratch SCRATCH_ALLOCATIONS=8

# Only what the modules ask for, themselves or through one call to the kernel. Deeper down, the RDMA
# core makes thousands of files in sysfs.
set_in stacktrace-depth 8 $SLABS
set_in stacktrace-depth 5 $PAGES $COPIES

is_all_gone() {
  ! compgen -G '/sys/devices/hnsx_soft.*' >/dev/null && [[ $(</proc/net/udp) != *:12B7\ * ]]
}

# allocations_fail [LAST]: the core does without some things, so not every failure is a refusal.
allocations_fail() {
  local nth refusals=0
  for ((nth = 1; nth <= ${1-5000}; nth++)); do
    if with_failure $nth "${ADD_LINK[@]}" 2>"$SCRATCH/error"; then
      rdma link delete hnsx0
    else
      failure_struck || fail "refused with no fault: $(<"$SCRATCH/error")"
      refusals=$((refusals + 1))
    fi
    wait_until is_all_gone || fail "after failing allocation $nth"
    failure_struck || break
  done
  ((refusals > 0)) || fail "no fault had any effect"
  echo "# refused $refusals times in $nth" >"$SCRATCH/figures"
}

has_qp1() {
  [[ $(rdma resource show qp link hnsx0/1) == *'type GSI state RTS'* ]]
}

# reset_ended OLD_INDEX
reset_ended() {
  is_all_gone || is_new_device server "$1"
}

# A new device has no file to write to yet, but one that is reset comes up in the same way.
commands_fail() {
  local nth index faults
  for ((nth = 1; nth <= 100; nth++)); do
    "${ADD_LINK[@]}"
    index=$(device_index server) faults=$(faults_of server)
    echo $nth >"$faults/fail_command"
    echo 1 >"$faults/reset"
    wait_until reset_ended "$index"
    is_all_gone && continue
    has_qp1 && break
    rdma link delete hnsx0
  done
  echo 0 >"$faults/fail_command"
  ((nth > 1)) || fail "no fault had any effect"
  echo "# refused $((nth - 1)) times" >"$SCRATCH/figures"
  use_ipv4
  rping_pair 3 1000
}

# check_sweep NAME COMMAND [ARGUMENT...]
check_sweep() {
  own_address hnsx
  rdma link delete hnsx0
  : >"$SCRATCH/figures"
  check "$@"
  cat "$SCRATCH/figures"
}

filter_stacks require $SCRATCH_CODE
check_sweep "each allocation of scratch memory fails" allocations_fail $SCRATCH_ALLOCATIONS
filter_stacks require hnsx
filter_stacks reject $SCRATCH_CODE
check_sweep "each other allocation of rdma link add fails" allocations_fail
check_sweep "each command fails" commands_fail
remove_topology
unload_hnsx
