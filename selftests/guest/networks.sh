#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Connections outlive changes to the network, and links work on interfaces other than a NIC.
. "$TOP/selftests/lib/system.sh"
. "$TOP/selftests/lib/verbs.sh"
. "$TOP/selftests/lib/stacks.sh"

# survives COMMAND [ARGUMENT...]: a connection that is busy meanwhile.
survives() {
  local before
  start_traffic
  "$@"
  before=$(counter server rx_packets)
  wait_until has_passed $((before + 1000)) || { show_output && false; }
  kill -0 "${PID[client]}"
}

# gid_moves_after COMMAND [ARGUMENT...]
gid_moves_after() {
  local old=${GID[server]}
  "$@"
  wait_until gid_is_not "$old"
}

gid_is_not() {
  find_gid server $MAPPED:c000:0201 && [[ ${GID[server]} != "$1" ]]
}

readd_address() {
  on server ip address delete 192.0.2.1/24 dev "${NETDEV[server]}"
  on server ip address add 192.0.2.1/24 dev "${NETDEV[server]}"
}

survives_a_returning_address() {
  stacked device macvlan pod
  survives gid_moves_after readd_address
}

survives_a_failover() {
  stacked bond device
  ip link add spare0 netns left mtu 9000 type veth peer name spare1 netns right mtu 9000
  on server ip link set spare0 master up_1
  on client ip link set spare1 master up_1
  survives gid_moves_after on client ip link set eth1 down
}

flap() {
  on server ip link set eth0 down
  on server ip link set eth0 up
}

survives_a_flap() {
  stacked device
  survives flap
}

joins_a_vrf_later() {
  stacked device
  layer_vrf server red
  run_verbs "$SAMPLE"
  on server ip link set eth0 nomaster
  run_verbs "$SAMPLE"
}

# The veth pair has other addresses, and the routes.
serves_an_address_on_a_dummy() {
  local side other
  stacked device
  for side in server client; do
    other=$(other_host $side)
    rdma link delete "${DEV[$side]}"
    on $side ip -batch - <<END
address flush ${NETDEV[$side]}
address add 203.0.113.${HOST[$side]}/24 dev ${NETDEV[$side]}
link add own mtu 9000 up type dummy
address add 192.0.2.${HOST[$side]}/32 dev own
route add 192.0.2.$other via 203.0.113.$other
END
    on $side rdma link add "${DEV[$side]}" type hnsx netdev own
  done
  use_ipv4
  run_verbs "$SAMPLE"
}

# The core now finds another VLAN for the bridge's addresses.
outlives_a_bridges_first_port() {
  stacked device vlan guests_bridge
  on server ip link delete guest
  rping_pair 2 5000
}

hears_a_group_on_a_bridge() {
  stacked device bridge
  run_verbs "$GROUP_TEST"
  use_ipv6
  run_verbs "$GROUP_TEST"
}

works_over_tun() {
  remove_topology
  add_namespace left
  add_namespace right
  describe_side server hnsx left 1
  describe_side client hnsx right 2
  modprobe tun
  # Type 5, SOCK_SEQPACKET, keeps the packets apart.
  start server socat TUN,tun-name=eth0,iff-no-pi,iff-up "UNIX-LISTEN:$SCRATCH/tun,type=5"
  wait_until test -S "$SCRATCH/tun"
  start client socat TUN,tun-name=eth1,iff-no-pi,iff-up "UNIX-CONNECT:$SCRATCH/tun,type=5,retry=9"
  wait_until on client test -e /sys/class/net/eth1
  bring_up_sides
  run_verbs "$SAMPLE"
  use_ipv6
  run_verbs "$SAMPLE"
}

works_over_wireguard() {
  local side
  local -A peer=([server]=client [client]=server)
  stacked device
  for side in server client; do (umask 077 && wg genkey >"$SCRATCH/$side.key"); done
  for side in server client; do
    rdma link delete "${DEV[$side]}"
    on $side ip link add wg0 mtu 8000 up type wireguard
    on $side wg set wg0 listen-port 51820 private-key "$SCRATCH/$side.key" \
      peer "$(wg pubkey <"$SCRATCH/${peer[$side]}.key")" allowed-ips 198.51.100.0/24 \
      endpoint "${ADDR[${peer[$side]}]}:51820"
    on $side rdma link add "${DEV[$side]}" type hnsx netdev wg0
    on $side ip address add "198.51.100.${HOST[$side]}/24" dev wg0
  done
  use_addresses 198.51.100. $MAPPED:c633:640
  run_verbs "$SAMPLE"
}

works_on_loopback() {
  remove_topology
  ip netns add box
  describe_side server hnsx box 1
  describe_side client hnsx box 1
  on server rdma link add hnsx0 type hnsx netdev lo
  on server ip link set lo up
  for setting in on off; do
    local_copy $setting
    for gid in $MAPPED:7f00:0001 0000:0000:0000:0000:0000:0000:0000:0001; do
      wait_until find_gid server "$gid"
      GID[client]=${GID[server]}
      run_verbs "$SAMPLE"
    done
  done
}

check "a connection survives an address that goes and comes back" survives_a_returning_address
check "a connection survives a bond's failover" survives_a_failover
check "a connection survives a link flap" survives_a_flap
check "an interface joins and leaves a VRF" joins_a_vrf_later
check "an address on a dummy is reached through another interface" serves_an_address_on_a_dummy
check "rdma_cm works on a bridge that has lost its first port" outlives_a_bridges_first_port
check "a group is heard on a bridge" hears_a_group_on_a_bridge
check "a device works on tun" works_over_tun
check "a device works on WireGuard" works_over_wireguard
check "a device works on the loopback interface" works_on_loopback
