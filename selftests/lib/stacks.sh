# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash disable=SC2034
# Topologies whose addresses lie on a stack of interfaces above a veth pair, the same on both sides.
# Each layer_NAME SIDE NEW puts one interface on NETDEV[SIDE], and leaves the top there.

readonly SAMPLE=DataPathTransfer.EveryPadLength:DataPathTransfer.RandomWorkInBothDirectionsAtOnce
readonly GROUP_TEST=HnsxMulticast.EveryMemberGetsOneCopyAndNobodyElse
readonly MAPPED=0000:0000:0000:0000:0000:ffff
declare -Ar LOWEST_NS=([server]=left [client]=right)

# add_above SIDE NEW ARGUMENT...: for "ip link add".
add_above() {
  on "$1" ip link add "$2" link "${NETDEV[$1]}" up type "${@:3}"
  NETDEV[$1]=$2
}

mtu_of() {
  on "$1" cat "/sys/class/net/${NETDEV[$1]}/mtu"
}

# enslave SIDE MASTER
enslave() {
  on "$1" ip -batch - <<END
link set ${NETDEV[$1]} down
link set ${NETDEV[$1]} master $2
link set ${NETDEV[$1]} up
link set $2 up
END
  NETDEV[$1]=$2
}

# add_master SIDE NEW ARGUMENT...
add_master() {
  on "$1" ip link add "$2" mtu "$(mtu_of "$1")" type "${@:3}"
  enslave "$1" "$2"
}

layer_vlan() { add_above "$@" vlan id $((100 + ${2##*_})); }
layer_macvlan() { add_above "$@" macvlan mode bridge; }
layer_ipvlan() { add_above "$@" ipvlan mode l2; }
layer_bridge() { add_master "$@" bridge; }
layer_bond() { add_master "$@" bond mode active-backup miimon 100; }

# Its first port is a guest's, and the core takes the VLAN of a bridge from that one. Its MAC
# address is high, as libvirt's are, or the bridge would take it and lose it with the port.
layer_guests_bridge() {
  on "$1" ip -batch - <<END
link add $2 type bridge
link add guest address fe:ff:ff:ff:ff:0${HOST[$1]} mtu 9000 master $2 type dummy
END
  enslave "$@"
}

# Without teamd, it takes members only once it has a mode.
layer_team() {
  on "$1" ip link add "$2" mtu "$(mtu_of "$1")" type team
  on "$1" teamnl "$2" setoption mode roundrobin
  enslave "$@"
}

# The address stays on the member.
layer_vrf() {
  local member=${NETDEV[$1]}
  add_master "$@" vrf table 10
  NETDEV[$1]=$member
}

# An unused one, with the MAC address of the interface under it.
layer_spare_ipvlan() {
  on "$1" ip link add "$2" link "${NETDEV[$1]}" type ipvlan
}

layer_vxlan() {
  on "$1" ip -batch - <<END
address add 203.0.113.${HOST[$1]}/24 dev ${NETDEV[$1]}
link add $2 up type vxlan id 1 dstport 4789 dev ${NETDEV[$1]} remote 203.0.113.$(other_host "$1")
END
  NETDEV[$1]=$2
}

# Moves the top into a namespace of its own.
layer_pod() {
  local pod=$1_$2
  add_namespace "$pod"
  on "$1" ip link set "${NETDEV[$1]}" netns "$pod"
  NS[$1]=$pod
  on "$1" ip link set "${NETDEV[$1]}" up
}

# Adds a device on the top. The first one is that of the side.
layer_device() {
  local name=hnsx$((HOST[$1] - 1))_${2##*_}
  on "$1" rdma link add "$name" type hnsx netdev "${NETDEV[$1]}"
  DEVICES[$1]+=" $name"
}

add_namespace() {
  ip netns add "$1"
  ip netns exec "$1" sh -c 'echo 0 >/proc/sys/net/ipv6/conf/default/accept_dad; ip link set lo up'
}

declare -A DEVICES # of each side, in the order of their making

# stacked LAYER...: from the veth pair up. DEV is the first device of each side.
stacked() {
  local side layer depth
  remove_topology
  add_namespace left
  add_namespace right
  describe_side server hnsx left 1
  describe_side client hnsx right 2
  ip link add eth0 netns left mtu 9000 type veth peer name eth1 netns right mtu 9000
  for side in server client; do
    on $side ip link set "${NETDEV[$side]}" up
    DEVICES[$side]='' depth=0
    for layer; do "layer_$layer" $side "up_$((depth += 1))"; done
    on $side ip -batch - <<END
address add 192.0.2.${HOST[$side]}/24 dev ${NETDEV[$side]}
address add 2001:db8::${HOST[$side]}/64 dev ${NETDEV[$side]}
END
    read -r "DEV[$side]" _ <<<"${DEVICES[$side]:-${DEV[$side]}}"
  done
  TOPOLOGY=$*
  # A bridge or a bond forwards a moment after it is up, and the core gives ARP only one second.
  wait_until on client busybox ping -c 1 -W 1 -I "${NETDEV[client]}" "192.0.2.${HOST[server]}" \
    >/dev/null
  [[ ! ${DEVICES[server]} ]] || use_ipv4
}

has_passed() {
  (("$(counter server rx_packets)" > $1))
}

# Each retry waits for a second.
start_traffic() {
  start_pair ib_write_bw -x -F --qp-timeout 18 --run_infinitely -s 4096
  wait_until has_passed 100
}
