# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Tells what in a kernel log means that something broke. Both filters read standard input.

# rxe warns under packet loss, whoever its peer is.
readonly RXE_WARNING='WARNING: CPU: .*\[rdma_rxe\]'

kernel_reports() {
  grep -aE -e '\bBUG\b|WARNING:|Oops|general protection fault|Kernel panic|UBSAN:' \
    -e 'blocked for more than|detected (expedited )?stall|INFO: trying to register' \
    -e 'new suspected memory leak|unregister_netdevice: waiting|invoked oom-killer' |
    grep -avE "$RXE_WARNING"
}

rxe_warnings() {
  grep -aE "$RXE_WARNING"
}
