#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Streams spread over the CPUs.
. "$TOP/selftests/lib/system.sh"
. "$TOP/selftests/lib/cpus.sh"

# A stream has 1,600 packets. CPU 0 has the queue to serve, and need take none.
every_other_cpu_takes_one() {
  local count
  packets_by_cpu $((2 * $(nproc)))
  echo "packets on each CPU: ${PACKETS[*]}"
  for count in "${PACKETS[@]:1}"; do
    ((count >= 800)) || fail "a CPU took only $count"
  done
}

two_namespaces
check "streams that come through one queue use every CPU" every_other_cpu_takes_one
