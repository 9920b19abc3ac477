#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Every address that the core lists for a device carries traffic, whatever lies between the two.
. "$TOP/selftests/lib/system.sh"
. "$TOP/selftests/lib/verbs.sh"
. "$TOP/selftests/lib/stacks.sh"

# From the veth pair up.
readonly STACKS=(
  'device spare_ipvlan'
  'device vlan bridge'
  'device vlan guests_bridge'
  'device vlan vlan'
  'device macvlan pod'
  'device ipvlan pod'
  'device macvlan pod device'
  'device vrf'
  'device vlan vrf'
  'device vxlan bridge'
  'bond device vlan'
  'device bond device'
  'team device macvlan'
  'device bridge macvlan pod vrf'
)

# gids_of SIDE: lines of "INTERFACE KIND INDEX GID", with the veth pair's ends under one name.
gids_of() {
  local index gid netdev port=/sys/class/infiniband/${DEV[$1]}/ports/1
  for index in {0..15}; do
    read -r netdev 2>/dev/null <"$port/gid_attrs/ndevs/$index" || continue
    read -r gid <"$port/gids/$index"
    echo "${netdev/eth1/eth0} ${gid::4} $index $gid"
  done | sort
}

# The tables fill asynchronously, the link-local address of the top last.
tables_match() {
  local server client
  server=$(gids_of server | cut -d' ' -f1,2) client=$(gids_of client | cut -d' ' -f1,2)
  [[ $server == "$client" && $server == *"${NETDEV[server]} fe80"* ]]
}

# use_gid SIDE INTERFACE INDEX GID
use_gid() {
  local words=${4#"$MAPPED":}
  NETDEV[$1]=${2/eth0/eth$((HOST[$1] - 1))} GID[$1]=$3 ADDR[$1]=$4
  on "$1" test -e "/sys/class/net/${NETDEV[$1]}" || NS[$1]=${LOWEST_NS[$1]}
  if [[ $4 == fe80* ]]; then
    ADDR[$1]+=%${NETDEV[$1]}
  elif [[ $words != "$4" ]]; then
    ADDR[$1]=$((0x${words::2})).$((0x${words:2:2})).$((0x${words:5:2})).$((0x${words:7}))
  fi
}

# What such an interface receives goes to its master, so not even ping works with its own address.
is_a_member() {
  [[ $(on server ip -details link show "${NETDEV[server]}") =~ (bond|bridge|team)_slave ]]
}

# moves_data INTERFACE KIND INDEX GID, for the server and then the client. The verbs tests have
# traffic in both directions.
moves_data() {
  echo "${DEV[server]}: $*"
  use_gid server "$1" "$3" "$4"
  use_gid client "$5" "$7" "$8"
  if is_a_member; then return; fi
  run_verbs "$SAMPLE"
  # A bridge shares this address with a port, and the core gives requests to the port's GID.
  if [[ $2 == fe80 ]] && on server test -e "/sys/class/net/${NETDEV[server]}/bridge"; then return; fi
  rping_pair 2 5000
  swap_sides
  rping_pair 2 5000
}

# shellcheck disable=SC2086
carries() {
  local device pair pairs
  stacked $1
  for device in ${DEVICES[server]}; do
    DEV[server]=$device DEV[client]=${device/hnsx0/hnsx1}
    use_ipv4
    use_ipv6
    wait_until tables_match
    mapfile -t pairs < <(paste <(gids_of server) <(gids_of client))
    for pair in "${pairs[@]}"; do (moves_data $pair); done
  done
}

for stack in "${STACKS[@]}"; do
  check "$stack: every address carries data" carries "$stack"
done
