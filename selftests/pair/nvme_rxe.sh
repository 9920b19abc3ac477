#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# usage: run-pair nvme_rxe.sh
# NVMe over Fabrics between hnsx and rxe, each guest being the target of the other. It takes two
# guests, since the NVMe modules work only in the initial namespace, where rxe holds the UDP port.
. "$TOP/selftests/system/lib.sh"
. "$TOP/selftests/system/lib/nvme.sh"

readonly TYPES=('' hnsx rxe) OWN=$1 OTHER=$((3 - $1)) MEETING_PORT=9000

# Returns once the other guest has called it too.
meet() {
  if ((OWN == 1)); then
    timeout 120 busybox nc -l -p $MEETING_PORT </dev/null
  else
    WAIT_LIMIT=120 wait_until busybox nc 192.0.2.1 $MEETING_PORT </dev/null 2>/dev/null
  fi
}

uses_the_others_disk() {
  ADDR=([client]=192.0.2.$OWN [server]=192.0.2.$OTHER)
  connect_disk
  fio_verify
  disconnect_disk
}

trap print_plan EXIT
modprobe virtio_net
ip link set eth0 address "02:00:00:00:00:0$OWN" mtu 9000 up
ip address add "192.0.2.$OWN/24" dev eth0
rdma link add roce0 type "${TYPES[OWN]}" netdev eth0
load_nvme
ADDR[server]=192.0.2.$OWN
export_disk

meet
check "fio from ${TYPES[OWN]} to ${TYPES[OTHER]}" uses_the_others_disk
meet
