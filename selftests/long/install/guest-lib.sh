# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# For a script that runs on a freshly booted system that has hnsx installed, and no checkout.
set -euo pipefail
# shellcheck source=../../lib/tap.sh
. /opt/tap.sh
# shellcheck source=../../lib/programs.sh
. /opt/programs.sh

SCRATCH=$(mktemp -d)
readonly ADDRESS=192.0.2.1

run_case() {
  run_once "$@"
}

# With Debian's default for locked memory.
as_nobody() {
  prlimit --memlock=$((8 << 20)) setpriv --reuid=nobody --regid=nogroup --clear-groups timeout 120 "$@"
}

listens() {
  [[ $(rdma resource show cm_id | grep 'state LISTEN') == *'comm rping'* ]]
}

rping_passes() {
  as_nobody rping -s -a $ADDRESS -V -C 10 &
  wait_until listens
  expect_equal "the number of pings" "$(as_nobody rping -c -a $ADDRESS -V -v -C 10 | count_pings)" 10
}
