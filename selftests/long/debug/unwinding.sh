#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Each allocation and each command of the verbs fails in turn.
. "$TOP/selftests/lib/system.sh"
. "$(dirname "$0")/lib/allocations.sh"

# check_sweeps MODEL FILTER
check_sweeps() {
  local IN_ORDER=1
  imitate "$1"
  own_address hnsx
  local device=${DEV[client]}:${GID[client]}
  RDMAV_ALLOW_DISASSOC_DESTROY=1 check_gtest "imitating $1" \
    "$BUILD/tests/selftests/long/debug/hnsx-unwinding-test" \
    --local="$device" --remote="$device" --gtest_filter="$2"
  grep -E '^(refused|reset) ' "$SCRATCH/output" |
    awk '{ faults += $2 } END { print "#", faults + 0, "faults were unwound" }'
}

# If an allocation of its own fails for an XRC target, create_xrc_qp_user() in ib_core keeps a
# reference to the domain, with any driver. So there, only the driver's allocations fail.
readonly XRC=Creation.XrcQps/AllocationOrCopy

# dma_buf_vmap() warns of any failure of its exporter's, even for want of memory.
filter_stacks reject ' dma_buf_vmap$' .
check_sweeps nothing "-$XRC"
# Where silicon takes other paths: the doorbell's mapping, and hip08's fence and flow control.
check_sweeps hip08 '*.Context/*:*.RcQp/Command:*.Mr/*:Teardown.*'
filter_stacks require hnsx
check_sweeps nothing $XRC
remove_topology
unload_hnsx
