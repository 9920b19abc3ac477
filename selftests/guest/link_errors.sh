#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# "rdma link add" refuses what cannot work, with the right errno and a log line that says why.
. "$TOP/selftests/lib/system.sh"

# refuses NETDEV STRERROR [LOG_TEXT]
refuses() {
  local message
  message=$(! rdma link add refused type hnsx netdev "$1" 2>&1) || fail "the link was added"
  expect_match "$message" "$2"
  [[ ! -e /sys/class/infiniband/refused ]] || fail "the device was left behind"
  if (($# > 2)); then expect_match "$(dmesg)" "hnsx.*$3"; fi
}

refuses_an_ip_tunnel() {
  ip link add ipip0 type ipip remote 192.0.2.2
  refuses ipip0 'Protocol not supported' 'not an Ethernet'
  ip link delete ipip0
}

refuses_a_vlan() {
  ip link add eth0 type dummy
  ip link add eth0.5 link eth0 type vlan id 5
  refuses eth0.5 'Operation not supported' 'add the link on eth0,'
  ip link delete eth0
}

# Older kernels' rxe takes it when it loads, and newer ones' with its first link.
let_rxe_take_the_port() {
  modprobe rdma_rxe && { [[ -e /sys/class/net/for_rxe ]] || ip link add for_rxe up type dummy; } &&
    rdma link add rxe0 type rxe netdev for_rxe
}

remove_rxe() {
  rdma link delete rxe0
  ip link delete for_rxe
  rmmod rdma_rxe
}

refuses_a_taken_port_until_it_is_free() {
  ip link add eth0 up type dummy
  let_rxe_take_the_port
  refuses eth0 'Address already in use' 4791
  remove_rxe
  rdma link add hnsx0 type hnsx netdev eth0
}

gives_the_port_back() {
  rdma link delete hnsx0
  wait_until let_rxe_take_the_port
  remove_rxe
}

# Deleting one link must not close the port under the other.
shares_the_port_between_links() {
  ip link add other up type dummy
  rdma link add hnsx1 type hnsx netdev other
  rdma link delete hnsx1
  ip link delete other
  pingpong rc
}

IN_ORDER=1
check "an IP tunnel is refused" refuses_an_ip_tunnel
check "a VLAN is refused, with the interface to use" refuses_a_vlan
check "a taken UDP port is refused, until it is free" refuses_a_taken_port_until_it_is_free

own_address hnsx
check "a second link on one interface is refused" refuses eth0 'File exists'
local_copy off
check "links in one namespace share the UDP port" shares_the_port_between_links
check "deleting the last link frees the UDP port" gives_the_port_back
