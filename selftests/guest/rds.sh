#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Reliable Datagram Sockets, on the stock kernel's RDMA transport.
. "$TOP/selftests/lib/system.sh"
. "$TOP/selftests/lib/consumers.sh"

readonly BYTES=$((512 << 10))

# rds messages|rdma
rds() {
  timeout --signal=KILL "$PROGRAM_TIME_LIMIT" \
    python3 -B "$TOP/selftests/programs/rds_check.py" "$1" "${ADDR[client]}" "${ADDR[server]}" $BYTES
}

modprobe rds_rdma
veth_in_one_namespace
check "$TOPOLOGY: RDS, messages are echoed" in_packets $BYTES rds messages
check "$TOPOLOGY: RDS, memory is written and read back" in_packets $BYTES rds rdma
remove_topology
rmmod rds_rdma rds
