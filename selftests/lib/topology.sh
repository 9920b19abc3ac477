# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash disable=SC2034
# Networks with two sides, "server" and "client". Building one removes the one before, and fills
# these in for each side, as in ${DEV[server]}. RDMA devices are visible from every namespace.

declare -A NS     # network namespace; empty for the initial one
declare -A NETDEV # Ethernet interface
declare -A DEV    # RDMA device
declare -A ADDR   # IP address: IPv4, until use_ipv6 or use_vlan
declare -A GID    # index of that address in the device's GID table
declare -A HOST   # last number of the side's addresses
TOPOLOGY=         # a few words for the names of cases
ROUTER=           # namespace between the sides, if there is one
NETEM=off

# on SIDE COMMAND [ARGUMENT...]
on() {
  ${NS[$1]:+ip netns exec "${NS[$1]}"} "${@:2}"
}

# The sides that have an interface of their own.
distinct_sides() {
  if [[ ${DEV[server]} == "${DEV[client]}" ]]; then echo server; else echo server client; fi
}

# other_host SIDE: HOST of the opposite side.
other_host() {
  if [[ $1 == server ]]; then echo "${HOST[client]}"; else echo "${HOST[server]}"; fi
}

# find_gid SIDE GID: succeeds once the GID is in the table, which fills asynchronously.
find_gid() {
  local entry gid
  for entry in /sys/class/infiniband/"${DEV[$1]}"/ports/1/gids/{0..15}; do
    if read -r gid 2>/dev/null <"$entry" && [[ $gid == "$2" ]] &&
      [[ $(<"${entry/gids/gid_attrs/types}") == *v2 ]]; then
      GID[$1]=${entry##*/}
      return
    fi
  done
  return 1
}

# use_addresses ADDRESS_PREFIX GID_PREFIX
use_addresses() {
  local side
  for side in server client; do
    ADDR[$side]=$1${HOST[$side]}
    # iWARP's one GID is the MAC address.
    if [[ ${DEV[$side]} == siw* ]]; then GID[$side]=0 && continue; fi
    wait_until find_gid $side "$2${HOST[$side]}"
  done
}

use_ipv4() {
  use_addresses 192.0.2. 0000:0000:0000:0000:0000:ffff:c000:020
}

# Mode 1 makes no such address.
link_local_address_is_settled() {
  [[ $(on "$1" ip -6 address show dev "${NETDEV[$1]}" scope link -tentative) ||
    $(on "$1" cat "/proc/sys/net/ipv6/conf/${NETDEV[$1]}/addr_gen_mode") == 1 ]]
}

# The CM's neighbour solicitations come from the link-local address, and none is sent while that
# is tentative, which can outlast a program's patience.
use_ipv6() {
  local side
  for side in $(distinct_sides); do wait_until link_local_address_is_settled "$side"; done
  use_addresses 2001:db8:: 2001:0db8:0000:0000:0000:0000:0000:000
}

# IPv4 on VLAN 100.
use_vlan() {
  local side
  for side in $(distinct_sides); do
    on "$side" test -e "/sys/class/net/${NETDEV[$side]}.100" || on "$side" ip -batch - <<END
link add link ${NETDEV[$side]} name ${NETDEV[$side]}.100 up type vlan id 100
address add 198.51.100.${HOST[$side]}/24 dev ${NETDEV[$side]}.100
END
  done
  use_addresses 198.51.100. 0000:0000:0000:0000:0000:ffff:c633:640
}

# describe_side SIDE TYPE NAMESPACE HOST: the names follow from these, as in hnsx1 on eth1.
describe_side() {
  NS[$1]=$3 HOST[$1]=$4 NETDEV[$1]=eth$(($4 - 1)) DEV[$1]=$2$(($4 - 1))
  if [[ $3 && ! -e /run/netns/$3 ]]; then ip netns add "$3"; fi
}

bring_up_sides() {
  local side
  for side in $(distinct_sides); do
    on "$side" ip -batch - <<END
link set lo up
link set ${NETDEV[$side]} mtu 9000 up
address add 192.0.2.${HOST[$side]}/24 dev ${NETDEV[$side]}
address add 2001:db8::${HOST[$side]}/64 dev ${NETDEV[$side]} nodad
END
  done
  for side in $(distinct_sides); do
    on "$side" rdma link add "${DEV[$side]}" type "${DEV[$side]%?}" netdev "${NETDEV[$side]}"
  done
  use_ipv4
}

# over_veth SERVER_TYPE SERVER_NAMESPACE CLIENT_TYPE CLIENT_NAMESPACE
over_veth() {
  remove_topology
  describe_side server "$1" "$2" 1
  describe_side client "$3" "$4" 2
  # shellcheck disable=SC2086
  ip link add eth0 ${2:+netns "$2"} ${VETH_OPTIONS-} type veth \
    peer name eth1 ${4:+netns "$4"} ${VETH_OPTIONS-}
  bring_up_sides
}

# own_address [TYPE [NAMESPACE]]: both sides are one device, by default hnsx0, on a dummy interface.
own_address() {
  remove_topology
  describe_side server "${1-hnsx}" "${2-}" 1
  describe_side client "${1-hnsx}" "${2-}" 1
  on server ip link add eth0 type dummy
  bring_up_sides
  TOPOLOGY="own address"
}

# hnsx0 and hnsx1, each in a namespace of its own.
two_namespaces() {
  over_veth hnsx left hnsx right
  TOPOLOGY="two namespaces"
}

# The server is rxe0, which works only in the initial namespace; the client is hnsx1, in another.
rxe_and_hnsx() {
  over_veth rxe '' hnsx right
  TOPOLOGY="hnsx to rxe"
}

# routed SERVER_TYPE SERVER_NAMESPACE CLIENT_TYPE CLIENT_NAMESPACE: with a router between the sides,
# where "netem" then loses the packets. Neither sender hears of that loss from its own qdisc, just as
# on a real network.
routed() {
  local side host mac
  remove_topology
  describe_side server "$1" "$2" 1
  describe_side client "$3" "$4" 2
  ROUTER=router
  ip netns add $ROUTER
  ip netns exec $ROUTER sysctl --quiet net.ipv{4,6}.conf.all.forwarding=1 \
    net.ipv6.conf.default.accept_dad=0
  for side in server client; do
    host=${HOST[$side]}
    mac=02:00:00:00:00:0$host
    on $side ip link add "${NETDEV[$side]}" address "$mac" type veth peer name "to$host" netns $ROUTER
    # The neighbours are fixed, since rdma_cm hears of their updates in every namespace. It would
    # take the router's for a change of its peer's MAC address, and end the connection.
    ip -netns $ROUTER -batch - <<END
link set to$host mtu 9000 up
address add 192.0.2.254 peer 192.0.2.$host dev to$host
address add 2001:db8::fe peer 2001:db8::$host dev to$host nodad
neighbour add 192.0.2.$host lladdr $mac dev to$host
neighbour add 2001:db8::$host lladdr $mac dev to$host
END
  done
  bring_up_sides
  for side in server client; do
    host=$(other_host $side)
    on $side ip -batch - <<END
route add 192.0.2.$host via 192.0.2.254 dev ${NETDEV[$side]}
route add 2001:db8::$host via 2001:db8::fe dev ${NETDEV[$side]}
END
  done
  [[ $2 != "$4" ]] || sysctl --quiet net.ipv4.conf.eth{0,1}.accept_local=1
  TOPOLOGY="$3 to $1"
}

rxe_and_hnsx_routed() {
  routed rxe '' hnsx right
}

# veth_in_one_namespace [TYPE]: for the kernel's consumers, which stay in the initial namespace.
# Both ends are local addresses; bound to their interfaces, packets still cross the link.
veth_in_one_namespace() {
  over_veth "${1-hnsx}" '' "${1-hnsx}" ''
  sysctl --quiet net.ipv4.conf.eth{0,1}.accept_local=1
  TOPOLOGY="veth"
}

swap_sides() {
  local name held
  for name in NS NETDEV DEV ADDR GID HOST; do
    local -n table=$name
    held=${table[server]}
    table[server]=${table[client]}
    table[client]=$held
  done
  TOPOLOGY="${DEV[client]%?} to ${DEV[server]%?}"
}

# in_each_topology FUNCTION: calls it in the three ways that hnsx talks to itself.
in_each_topology() {
  local setting
  own_address hnsx
  for setting in on off; do
    local_copy $setting
    TOPOLOGY="own address, local_copy $setting"
    "$1"
  done
  two_namespaces
  "$1"
}

# local_copy on|off: for queue pairs that connect from now on. A new topology starts with it on.
local_copy() {
  local -A switch=([on]=1 [off]=0)
  echo "${switch[$1]}" >/sys/module/hnsx_soft/parameters/local_copy
}

# imitate hip08|hip09|nothing: devices that are added from now on offer only what that silicon has.
imitate() {
  local parameters=/sys/module/hnsx_soft/parameters
  echo "${1/nothing/hip09}" >$parameters/revision
  if [[ $1 == nothing ]]; then echo 1; else echo 0; fi >$parameters/extensions
}

# lossy_interface SIDE: the interface on which netem takes the packets that the side sends.
lossy_interface() {
  if [[ $ROUTER ]]; then echo "to$(other_host "$1")"; else echo "${NETDEV[$1]}"; fi
}

# lossy_tc SIDE ARGUMENT...: runs tc in the namespace of that interface.
lossy_tc() {
  local namespace=${ROUTER:-${NS[$1]}}
  tc ${namespace:+-netns "$namespace"} "${@:2}"
}

# netem on [LOSS]|off: 5% loss and 25% reordering in each direction, in the router if there is one.
# It spares all but RoCE, so that neither ARP nor a tool's own TCP connection decides a case. GSO
# is off meanwhile, so that it deals with each packet by itself.
netem() {
  local side dev
  local -A segments=([on]=1 [off]=65535)
  for side in server client; do
    on $side ip link set "${NETDEV[$side]}" gso_max_segs "${segments[$1]}"
    dev=$(lossy_interface $side)
    if [[ $1 == off ]]; then
      lossy_tc $side qdisc delete dev "$dev" root
      continue
    fi
    lossy_tc $side -batch - <<END
qdisc add dev $dev root handle 1: prio bands 4
qdisc add dev $dev parent 1:4 netem limit 10000 delay 1ms reorder 25% 50% loss ${2-5%}
filter add dev $dev parent 1: prio 1 protocol ip u32 match ip dport 4791 0xffff flowid 1:4
filter add dev $dev parent 1: prio 2 protocol ipv6 u32 match ip6 dport 4791 0xffff flowid 1:4
END
  done
  NETEM=$1
}

# packets_dropped SIDE: by netem, of those that the side sent.
packets_dropped() {
  lossy_tc "$1" -statistics qdisc show dev "$(lossy_interface "$1")" parent 1:4 |
    sed -n 's/.*(dropped \([0-9]*\),.*/\1/p'
}

is_lossy_with_rxe() {
  [[ $NETEM == on && ${DEV[*]} == *rxe* ]]
}

# Captures what rxe sends and gets, until the topology goes.
watch_rxe() {
  local side=client
  [[ ${DEV[client]} == rxe* ]] || side=server
  rm -f "$SCRATCH/watcher"
  on $side tcpdump -i "${NETDEV[$side]}" -Z root --immediate-mode -U -B 8192 -s 64 \
    -w "$SCRATCH/rxe.pcap" ip and udp dst port 4791 &>"$SCRATCH/watcher" &
  disown
  wait_until grep -qs 'listening on' "$SCRATCH/watcher"
  WATCHED_RXE=${ADDR[$side]}
}

# rxe_lost_its_place SINCE
rxe_lost_its_place() {
  is_lossy_with_rxe && [[ ${WATCHED_RXE-} ]] &&
    python3 -B "$TOP/selftests/lib/rxe_retry_fault.py" "$SCRATCH/rxe.pcap" "$WATCHED_RXE" "$1"
}

remove_topology() {
  local path
  for path in /sys/class/infiniband/*; do
    # It may be on its way out already, with its interface.
    [[ ! -e $path ]] || rdma link delete "${path##*/}" || wait_until test ! -e "$path"
  done
  for path in /sys/class/net/eth{0,1}; do
    if [[ -e $path ]]; then ip link delete "${path##*/}"; fi
  done
  ip -all netns delete
  # rxe holds UDP port 4791 of the initial namespace for as long as it is loaded.
  if [[ -d /sys/module/rdma_rxe ]]; then rmmod rdma_rxe; fi
  if [[ -d /sys/module/hnsx_soft ]]; then local_copy on; fi
  NETEM=off ROUTER='' WATCHED_RXE=''
}
