#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# The distribution's RDMA programs, unmodified, between hnsx and hnsx.
. "$TOP/selftests/lib/system.sh"
. "$TOP/selftests/lib/stock_tools.sh"

xrc_pingpong() {
  start_pair ibv_xsrq_pingpong -g -n 100
  await_both
  expect_match "$(<"$SCRATCH/client")" '^success'
}

multicasts() {
  start server stdbuf -oL mckey -m 239.1.2.3 -b "${ADDR[server]}" -C 10
  wait_until grep -q 'receiving data' "$SCRATCH/server"
  start client mckey -m 239.1.2.3 -b "${ADDR[client]}" -C 10 -s
  await_both
  expect_match "$(<"$SCRATCH/server")" 'data transfers complete'
}

check_all() {
  check_stock_tools
  check "$TOPOLOGY: ibv_uc_pingpong -c" pingpong uc -s 16384
  check "$TOPOLOGY: ibv_xsrq_pingpong" xrc_pingpong
  check "$TOPOLOGY: ib_send_bw --use-srq" perftest send_bw --use-srq -s 1000 -n 200
  check "$TOPOLOGY: mckey" multicasts
}

if on_every_path; then
  in_each_topology check_all
else
  two_namespaces
  check_all
fi
