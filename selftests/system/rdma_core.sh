#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# rdma-core's own tests. They skip what a device lacks, so a feature that went missing would fail
# none of them: hence the check of what is skipped.
. "$(dirname "$0")/lib.sh"

readonly LEAST_PASSES=110
# Device memory, raw packet QPs, dma-buf, on-demand paging, importing a device, tag matching.
readonly MAY_BE_SKIPPED='DMTest|DeviceMemory|test_flow|_raw_qp|test_rss|DmaBuf|test_odp|test_shared_pd|test_tag_matching'

run_suite() {
  "$TOP/selftests/rdma-core/run.py" --gid "${GID[client]}" "${DEV[client]}" "$@" | tee "$SCRATCH/tap"
}

covers_what_it_should() {
  local passes
  ! grep '# SKIP' "$SCRATCH/tap" | grep -vE "$MAY_BE_SKIPPED" || fail "those were skipped"
  passes=$(grep '^ok' "$SCRATCH/tap" | grep -vc '# SKIP')
  ((passes >= LEAST_PASSES)) || fail "only $passes passed"
}

# check_suite NAME
check_suite() {
  local name
  check "$1: no test fails" run_suite
  check "$1: $LEAST_PASSES or more pass, and only what hnsx lacks is skipped" covers_what_it_should
  while read -r name; do
    report 0 "$1: $name"
  done < <(sed -n '/# SKIP/!s/^ok [0-9]* - //p' "$SCRATCH/tap")
}

sysctl --quiet vm.nr_hugepages=4
own_address hnsx
for copy in on off; do
  local_copy $copy
  for dca in 0 1; do
    HNS_DCA=$dca check_suite "rdma-core, local_copy $copy, HNS_DCA=$dca"
  done
done
sysctl --quiet vm.nr_hugepages=0
