#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# What a container changes: a namespace that has the device to itself, and a memory cgroup.
. "$TOP/selftests/lib/system.sh"
. "$TOP/selftests/lib/verbs.sh"

# is_visible [NAMESPACE]
is_visible() {
  ${1:+ip netns exec "$1"} test -e /sys/class/infiniband/hnsx0
}

is_nowhere() {
  ! is_visible && ! is_visible box
}

works_in() {
  local VERBS_UNDER=(${1:+ip netns exec "$1"})
  run_verbs 'DataPathTransfer.*'
}

moves_and_comes_back() {
  ip netns add box
  rdma dev set hnsx0 netns box
  ! is_visible || fail "the host still sees the device"
  works_in box
  ip netns delete box
  wait_until is_back
  works_in ''
}

# Renaming waits until the core's clients, such as uverbs, have all seen the device.
is_back() {
  is_visible && rdma dev set hnsx0 name hnsx0
}

moves_from_one_namespace_to_the_next() {
  ip netns add box
  ip netns add next
  rdma dev set hnsx0 netns box
  ip netns exec box rdma dev set hnsx0 netns next
  works_in next
  ip netns delete box
  ip netns delete next
  wait_until is_back
}

port_in_box_is() {
  [[ $(ip netns exec box rdma link show hnsx0/1) == *"state $1 "* ]]
}

follows_its_interface() {
  ip netns add box
  rdma dev set hnsx0 netns box
  ip link set eth0 down
  wait_until port_in_box_is DOWN
  ip link set eth0 up
  wait_until port_in_box_is ACTIVE
  ip link delete eth0
  wait_until is_nowhere
}

# The interface goes at a different point of the move each time. Deleting it returns only once the
# device has let go of it.
goes_with_its_interface_during_a_move() {
  local delay
  for delay in 0 0.01 0.02 0.04 0.08 0.16; do
    ip link add eth0 type dummy
    rdma link add hnsx0 type hnsx netdev eth0
    { rdma dev set hnsx0 netns box || true; } &
    sleep $delay
    timeout $((30 * SLOWDOWN)) ip link delete eth0
    wait
    wait_until is_nowhere
  done
}

stays_where_it_is_added() {
  ip -all netns delete
  ip netns add box
  ip -netns box -batch - <<END
link set lo up
link add eth0 mtu 9000 up type dummy
address add 192.0.2.1/24 dev eth0
END
  ip netns exec box rdma link add hnsx0 type hnsx netdev eth0
  ! is_visible || fail "the host sees the device"
  works_in box
}

# The host's device lists the same addresses, but no pod can open it.
pods_have_devices_of_their_own() {
  local side
  own_address hnsx
  HOST=([server]=2 [client]=3)
  for side in server client; do
    NS[$side]=$side ADDR[$side]=192.0.2.${HOST[$side]}
    ip netns add $side
    ip link add pod link eth0 netns $side up type macvlan mode bridge
    on $side ip address add "${ADDR[$side]}/24" dev pod
    on $side rdma link add "hnsx_$side" type hnsx netdev pod
  done
  rping_pair 2 5000
}

# The mode can change only while there is no other namespace, and those of a script before may
# still be on their way out.
set_mode() {
  wait_until rdma system set netns "$1" 2>/dev/null
}

leave_exclusive_mode() {
  remove_topology
  set_mode shared
}

own_address hnsx
mountpoint --quiet /sys/fs/cgroup || mount -t cgroup2 cgroup /sys/fs/cgroup
echo +memory >/sys/fs/cgroup/cgroup.subtree_control
check_verbs "a memory cgroup" 'Cgroup.*'

IN_ORDER=1
check "exclusive mode can be set" set_mode exclusive
check "a device moves into a namespace, and comes back when that goes" moves_and_comes_back
check "a device moves from one namespace to the next" moves_from_one_namespace_to_the_next
check "a device in a namespace follows its interface" follows_its_interface
check "a device goes with its interface during a move" goes_with_its_interface_during_a_move
check "a link that is added in a namespace stays there" stays_where_it_is_added
check "pods have devices of their own beside the host's" pods_have_devices_of_their_own
check "shared mode can be set again" leave_exclusive_mode
