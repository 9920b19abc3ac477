#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Random stacks of interfaces carry data, and can be taken apart in any order under traffic.
. "$TOP/selftests/lib/system.sh"
. "$TOP/selftests/lib/verbs.sh"
. "$TOP/selftests/lib/stacks.sh"

NS["load"]=''
readonly ROUNDS=6 CHANGES=6
readonly LOWER=(bond bridge) MIDDLE=(vlan macvlan ipvlan vxlan) UPPER=(pod vrf)

# pick WORD...: sets $picked. A subshell would not advance the generator.
pick() {
  picked=${*:RANDOM % $# + 1:1}
}

# maybe_add LAYER...
maybe_add() {
  pick "$@"
  if ((RANDOM % 3)); then layers+=("$picked"); fi
}

choose_layers() {
  layers=(device)
  maybe_add "${LOWER[@]}"
  maybe_add device
  maybe_add "${MIDDLE[@]}"
  maybe_add "${UPPER[@]}"
}

# What it picks may have gone with an earlier change, so the command may fail.
change_something() {
  local side namespace netdev
  pick server client && side=$picked
  pick left right "${NS[$side]}" && namespace=$picked
  pick eth0 eth1 up_{2..5} "${NETDEV[$side]}" && netdev=$picked
  pick "link set $netdev down" "link set $netdev nomaster" "link delete $netdev" \
    "link set $netdev netns spare" "address flush $netdev" namespace device
  echo "in $namespace: $picked"
  # shellcheck disable=SC2086
  case $picked in
    namespace) ip netns delete "$namespace" ;;
    device) rdma link delete "${DEV[$side]}" ;;
    *) timeout $((30 * SLOWDOWN)) ip -netns "$namespace" $picked ;;
  esac || (($? != 124))
}

has_traffic() {
  (("$(counter server rx_packets)" > $1))
}

is_clean() {
  [[ ! $(ls /sys/class/infiniband) && ! $(compgen -G '/sys/devices/hnsx_soft.*') ]]
}

# round SEED
round() {
  local layers picked change before
  RANDOM=$1
  choose_layers
  echo "${layers[*]}"
  stacked "${layers[@]}"
  ip netns add spare
  run_verbs "$SAMPLE"

  before=$(counter server rx_packets)
  # Unlike perftest, it has no TCP connection that would keep a namespace alive.
  GTEST_REPEAT=-1 start load "$VERBS_TEST" --gtest_filter="$SAMPLE" \
    --local="${DEV[client]}:${GID[client]}" --remote="${DEV[server]}:${GID[server]}"
  wait_until has_traffic $((before + 100))
  for ((change = 0; change < CHANGES; change++)); do change_something; done
  ip -all netns delete
  stop_jobs
  wait_until is_clean
}

for ((seed = ${SEED:-1}; seed < ${SEED:-1} + ROUNDS; seed++)); do
  check "seed $seed: a random stack works, and comes apart under traffic" round $seed
done
