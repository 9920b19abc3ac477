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

# The verbs tests have traffic in both directions.
moves_data() {
  local device
  for device in ${DEVICES[server]}; do
    DEV[server]=$device DEV[client]=${device/hnsx0/hnsx1}
    "use_$1"
    run_verbs "$SAMPLE"
  done
  rping_pair 2 5000
  swap_sides
  rping_pair 2 5000
}

carries() {
  local family
  # shellcheck disable=SC2086
  stacked $1
  for family in ipv4 ipv6; do (moves_data $family); done
}

for stack in "${STACKS[@]}"; do
  check "$stack: every address carries data" carries "$stack"
done
