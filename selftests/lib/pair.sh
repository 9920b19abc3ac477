# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash disable=SC2034
# For the scripts of selftests/guest/pair, which run in two guests at once, with 1 or 2 as the argument.

readonly OWN=$1 OTHER=$((3 - $1)) MEETING_PORT=9000

# plug_in TYPE: makes roce0 on the cable, where guest N is 192.0.2.N.
plug_in() {
  modprobe virtio_net
  ip link set eth0 address "02:00:00:00:00:0$OWN" mtu 9000 up
  ip address add "192.0.2.$OWN/24" dev eth0
  rdma link add roce0 type "$1" netdev eth0
}

# Returns once the other guest has called it too.
meet() {
  if ((OWN == 1)); then
    timeout 120 busybox nc -l -p $MEETING_PORT </dev/null
  else
    WAIT_LIMIT=120 wait_until busybox nc 192.0.2.1 $MEETING_PORT </dev/null 2>/dev/null
  fi
}
