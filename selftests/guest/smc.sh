#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# SMC-R, which moves a TCP connection's data to RDMA. If it cannot, it quietly stays with TCP.
. "$TOP/selftests/lib/system.sh"
. "$TOP/selftests/lib/consumers.sh"

readonly BYTES=$((2 << 20)) PORT=5556 NAME="SMC-R, a stream is echoed"
readonly PROGRAM=(python3 -B "$TOP/selftests/programs/smc_check.py")

server_listens() {
  grep -q listening "$SCRATCH/server"
}

echoes() {
  start server "${PROGRAM[@]}" serve "${ADDR[server]}" $PORT
  await_server server_listens
  start client "${PROGRAM[@]}" send "${ADDR[server]}" $PORT $BYTES
  await_both
}

# Linux 6.1 does not find the device of an interface by itself.
pair_devices_with_interfaces() {
  local side
  for side in server client; do
    on $side "${PROGRAM[@]}" add-pnetid $side interface "${NETDEV[$side]}"
    "${PROGRAM[@]}" add-pnetid $side device "${DEV[$side]}"
  done
}

two_namespaces
if modinfo smc &>/dev/null; then
  modprobe smc
  "${PROGRAM[@]}" add-ueid HNSX-TEST
  if [[ $KERNEL == 6.1 ]]; then pair_devices_with_interfaces; fi
  check "$TOPOLOGY: $NAME" in_packets $BYTES echoes
  remove_topology
  wait_until rmmod smc
else
  skip "$TOPOLOGY: $NAME" "this kernel is built without SMC"
fi
