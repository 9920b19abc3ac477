#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# usage: selftests.sh DEVICE
# The verbs tests and the stock programs, with the device as both sides. Prints TAP.
set -euo pipefail
. "$(dirname "$0")/../../scripts/common.sh"
. "$TOP/selftests/hardware/device.sh"
. "$TOP/selftests/lib/outside.sh"
. "$TOP/selftests/lib/topology.sh"
. "$TOP/selftests/lib/stock_tools.sh"
. "$TOP/selftests/lib/verbs.sh"

readonly VERBS_TEST=$BUILD/tests/selftests/programs/verbs/hnsx-verbs-test

# skipped NAME: reports the case as skipped if the device cannot run it, and otherwise fails.
skipped() {
  local pattern reason
  while read -r pattern reason; do
    # shellcheck disable=SC2053
    if [[ ${1#*: } == $pattern ]]; then
      report 0 "$1 # SKIP $reason"
      return
    fi
  done <<<"$UNMET"
  return 1
}

# A process for each suite, so that a crash costs no more than one.
check_verbs_suites() {
  local name suite
  local -A wanted
  # Those need a set-up of their own, disturb the device, or use up all that it has.
  local others='ToRxe*:Faults*:Counts*:Cgroup*:Dmabuf.*:OnDisk.*:Newer*:Hip09Limited*:Hip09FewQps.*'
  for name in $(list_verbs "-$others"); do
    skipped "verbs: $name" || wanted[${name%%.*}]+=:$name
  done
  ((${#wanted[@]})) || die "$VERBS_TEST lists no test"
  for suite in $(printf '%s\n' "${!wanted[@]}" | sort); do
    check_verbs verbs "${wanted[$suite]#:}"
  done
}

check_unless_skipped() {
  skipped "$1" || check "$@"
}

pingpong_on_dca() {
  local before
  before=$(counter client dca_attaches)
  HNS_DCA=1 HNS_DCA_MIN_SIZE=0 pingpong srq -s 4096
  wait_until counter_is_above client dca_attaches "$before"
}

counter_is_above() {
  (("$(counter "$1" "$2")" > $3))
}

check_programs() {
  local type
  for type in rc srq ud; do
    check_unless_skipped "$TOPOLOGY: ibv_${type}_pingpong -c -e" pingpong $type -s 4096 -e
  done
  check_unless_skipped "$TOPOLOGY: HNS_DCA=1 ibv_srq_pingpong -c" pingpong_on_dca
  check "$TOPOLOGY: rping -V" rping_pair 10 20000
  check_perftests
}

examine_device "$1"
UNMET=$(unmet_needs)
for side in server client; do
  NS[$side]='' DEV[$side]=$1 GID[$side]=$GID_INDEX ADDR[$side]=$ADDRESS
  NETDEV[$side]=$(<"/sys/class/infiniband/$1/ports/1/gid_attrs/ndevs/$GID_INDEX")
done
TOPOLOGY=programs

check_verbs_suites
check_programs
print_plan
