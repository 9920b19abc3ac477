#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Pods share a device, and the packets of each obey its own namespace.
. "$TOP/selftests/lib/system.sh"
. "$TOP/selftests/lib/verbs.sh"
. "$TOP/selftests/lib/stacks.sh"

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

# is_listed_for INTERFACE: as the holder of 192.0.2.1.
is_listed_for() {
  find_gid server "$MAPPED:c000:0201" &&
    [[ $(</sys/class/infiniband/hnsx0/ports/1/gid_attrs/ndevs/"${GID[server]}") == "$1" ]]
}

# As when a pod is started again before the old one has gone.
an_address_waits_for_its_first_holder() {
  two_pods bridge
  add_namespace heir
  ip link add heir link eth0 netns heir type macvlan mode bridge
  ip -netns heir -batch - <<<$'link set heir up\naddress add 192.0.2.1/24 dev heir'
  wait_until has_logged 'heir: hnsx0 already has ::ffff:192.0.2.1 in another network namespace'
  expect_equal "GIDs of the address" "$(grep -l c000:0201 /sys/class/infiniband/hnsx0/ports/1/gids/* | wc -l)" 1
  ip netns delete server
  wait_until is_listed_for heir
  NS[server]=heir
  rping_pair 2 5000
}

has_logged() {
  [[ $(dmesg) == *"$1"* ]]
}

hears_a_group() {
  two_pods bridge
  local VERBS_UNDER=(ip netns exec server)
  GID[client]=${GID[server]}
  run_verbs "$GROUP_TEST"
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
  never_counted server local_copies
  ip -all netns delete
  wait_until has_no_pod_gid
}

has_no_pod_gid() {
  ! grep -qs pod /sys/class/infiniband/hnsx0/ports/1/gid_attrs/ndevs/*
}

check "a pod's blackhole route stops its packets" obeys_a_blackhole_route
check "a pod's firewall stops its packets" obeys_the_firewall
check "two pods on one device exchange real packets" pods_exchange_packets
check "pods that the network keeps apart stay apart" isolated_pods_stay_apart
check "a pod cannot take another's address" a_pod_cannot_take_another_address
check "an address that another pod has is listed only once that pod has gone" \
  an_address_waits_for_its_first_holder
check "a group is heard in a pod" hears_a_group
check "one device serves 50 pods" serves_fifty_pods
