#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# "rdma resource show -r" dumps contexts as the device holds them, with the stash bits set.
. "$TOP/selftests/lib/system.sh"
. "$TOP/selftests/lib/contexts.sh"

cq_context_has_stash() {
  start_idle_server
  dump cq
  expect_equal "the size of the CQC" ${#BYTES[@]} 64
  expect_equal CQC_CQ_ST "$(bits 1 0)" 1
  expect_equal CQC_SHIFT "$(bits 12 8)" 9
  expect_equal CQC_STASH "$(bits 63 63)" 1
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
