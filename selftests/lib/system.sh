# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Every system test starts by sourcing this, which loads hnsx. A test builds a topology
# (topology.sh), then runs cases with "check" (tap.sh), most of which start a server and a
# client (programs.sh). On exit the topology is removed and the TAP plan is printed.
set -euo pipefail

. "$TOP/selftests/vm/guest.sh"
. "$TOP/selftests/vm/kernel-log.sh"
. "$TOP/selftests/lib/tap.sh"
. "$TOP/selftests/lib/topology.sh"
. "$TOP/selftests/lib/programs.sh"

SCRATCH=$(mktemp -d /run/test-XXXXXX)
export VERBS_TEST=$BUILD/tests/selftests/programs/verbs/hnsx-verbs-test

finish() {
  local status=$?
  remove_topology
  ((status == 0)) || exit "$status"
  print_plan
}
trap finish EXIT

load_hnsx
