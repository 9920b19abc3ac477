#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Packets obey the namespace of their address, and connections outlive changes to the network.
. "$TOP/selftests/lib/system.sh"
. "$TOP/selftests/lib/verbs.sh"
. "$TOP/selftests/lib/stacks.sh"

readonly MAPPED=0000:0000:0000:0000:0000:ffff

has_passed() {
  (("$(counter server rx_packets)" > $1))
}

# Each retry waits for a second.
start_traffic() {
  start_pair ib_write_bw -x -F --qp-timeout 18 --run_infinitely -s 4096
  wait_until has_passed 100
}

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

# filter SIDE HOOK
filter() {
  on "$1" nft -f - <<<"table inet test { chain $2 { type filter hook $2 priority 0; udp dport 4791 counter drop; }; }"
}

has_filtered() {
  [[ $(on "$1" nft list ruleset) == *'counter packets '[1-9]* ]]
}

obeys_the_firewall() {
  local before
  stacked device macvlan pod
  start_traffic
  filter server input
  wait_until has_filtered server
  before=$(counter server rx_packets)
  filter client output
  wait_until counted client tx_filtered 2>/dev/null
  counter_is server rx_packets "$before"
}

obeys_a_blackhole_route() {
  stacked device macvlan pod
  start_traffic
  on client ip route add blackhole 192.0.2.1
  wait_until counted client tx_no_route 2>/dev/null
}

# One device, with an address in each of two pods.
two_pods() {
  local side
  own_address hnsx
  ip address flush eth0
  for side in server client; do
    add_namespace $side
    NS[$side]=$side NETDEV[$side]=pod
  done
  HOST[client]=2
  for side in server client; do
    ip link add pod link eth0 netns $side type macvlan mode "$1"
    on $side ip link set pod up
    on $side ip address add "192.0.2.${HOST[$side]}/24" dev pod
  done
  use_ipv4
}

pods_exchange_packets() {
  two_pods bridge
  run_verbs "$SAMPLE"
  rping_pair 2 5000
  never_counted server local_copies
}

# With its neighbour known, the core lets the QP connect.
isolated_pods_stay_apart() {
  local side
  two_pods private
  for side in server client; do
    on $side ip neighbour add "192.0.2.$(other_host $side)" lladdr 02:00:00:00:00:01 dev pod
  done
  ! NETEM=on run_verbs "${SAMPLE%%:*}" || fail "data passed"
  counted server tx_packets
  never_counted server local_copies rx_packets
}

a_pod_cannot_take_another_address() {
  two_pods bridge
  local VERBS_UNDER=(ip netns exec client)
  ! run_verbs "${SAMPLE%%:*}" || fail "the other pod's GID was used"
  expect_match "$(dmesg)" "GID ${GID[server]} belongs to another network namespace"
}

serves_fifty_pods() {
  local pod
  own_address hnsx
  ip address flush eth0
  for pod in {1..50}; do
    ip netns add "pod$pod"
    ip link add pod link eth0 netns "pod$pod" type macvlan mode bridge
    ip -netns "pod$pod" -batch - <<<"address add 192.0.2.$pod/24 dev pod"$'\nlink set pod up'
  done
  for pod in {1..49..2}; do
    NS=([server]=pod$pod [client]=pod$((pod + 1)))
    ADDR=([server]=192.0.2.$pod [client]=192.0.2.$((pod + 1)))
    rping_pair 1 1000
  done
  ip -all netns delete
  wait_until has_no_pod_gid
}

has_no_pod_gid() {
  ! grep -qs pod /sys/class/infiniband/hnsx0/ports/1/gid_attrs/ndevs/*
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
      wait_until find_gid server $gid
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
check "a pod's blackhole route stops its packets" obeys_a_blackhole_route
check "a pod's firewall stops its packets" obeys_the_firewall
check "two pods on one device exchange real packets" pods_exchange_packets
check "pods that the network keeps apart stay apart" isolated_pods_stay_apart
check "a pod cannot take another's address" a_pod_cannot_take_another_address
check "one device serves 50 pods" serves_fifty_pods
check "a device works on WireGuard" works_over_wireguard
check "a device works on the loopback interface" works_on_loopback
