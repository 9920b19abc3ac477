# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# In place of system.sh, for cases that run on somebody's own machine: nothing is loaded, and the
# kernel's log is left alone.

. "$TOP/selftests/lib/tap.sh"
. "$TOP/selftests/lib/programs.sh"

SCRATCH=$(mktemp -d)
trap 'rm -r "$SCRATCH"' EXIT

run_case() {
  run_once "$@"
}
