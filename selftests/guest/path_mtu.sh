#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# A path MTU that the link cannot carry is refused when the QP is connected.
. "$TOP/selftests/lib/system.sh"

# set_mtu BYTES [SUFFIX]: of both sides' interfaces, or of those whose names have the suffix.
set_mtu() {
  local side
  for side in $(distinct_sides); do on "$side" ip link set "${NETDEV[$side]}${2-}" mtu "$1"; done
}

# is_refused rc|uc PATH_MTU
is_refused() {
  start_pair "ibv_$1_pingpong" -g -m "$2"
  ! await_both || fail "it ran"
  expect_match "$(<"$SCRATCH/server")" 'Failed to modify QP to RTR'
}

two_namespaces
set_mtu 1500
for type in rc uc; do
  check "$type: a path MTU above the port's is refused" is_refused $type 2048
  check "$type: the port's own works" pingpong $type -m 1024 -s 16384
done

set_mtu 9000
use_vlan
set_mtu 1500 .100
check "a path MTU above that of a VLAN is refused" is_refused rc 2048
check "the VLAN's own works" pingpong rc -m 1024 -s 16384

own_address hnsx
set_mtu 1500
for setting in on off; do
  local_copy $setting
  check "own address, local_copy $setting: any path MTU works" pingpong rc -m 4096 -s 16384
done
