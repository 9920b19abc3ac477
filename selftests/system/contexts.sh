#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# "rdma resource show -r" dumps contexts as the device holds them, with the stash bits set.
. "$(dirname "$0")/lib.sh"
. "$(dirname "$0")/lib/contexts.sh"

cq_context_has_stash() {
  start_idle_server
  dump cq
  expect_equal "the size of the CQC" ${#BYTES[@]} 64
  expect_equal CQC_CQ_ST "$(bits 1 0)" 1
  expect_equal CQC_SHIFT "$(bits 12 8)" 9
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
