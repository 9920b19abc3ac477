# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# A case for each of the distribution's RDMA programs, on the topology as it is.

describes_the_device() {
  local info
  info=$(on client ibv_devinfo -v -d "${DEV[client]}")
  expect_match "$info" "^hca_id:\s+${DEV[client]}$"
  expect_match "$info" 'state:\s+PORT_ACTIVE'
  expect_match "$info" 'link_layer:\s+Ethernet'
  expect_match "$info" 'active_mtu:\s+4096'
  expect_match "$info" 'atomic_cap:\s+ATOMIC_(HCA|GLOB)'
  expect_match "$info" "GID\[ *${GID[client]}\]:\s+::ffff:${ADDR[client]}, RoCE v2"
}

check_pingpongs() {
  local type
  # Several pages, since -c checks one byte in each; UD is limited to one packet.
  local -A options=([rc]='-s 16384' [ud]='-s 4096' [srq]='-s 16384')
  for type in rc ud srq; do
    # shellcheck disable=SC2086
    check "$TOPOLOGY: ibv_${type}_pingpong -c" pingpong $type ${options[$type]}
    # shellcheck disable=SC2086
    check "$TOPOLOGY: ibv_${type}_pingpong -c -e" pingpong $type ${options[$type]} -e
  done
}

check_perftests() {
  local verb
  for verb in send write read; do
    check "$TOPOLOGY: ib_${verb}_bw" perftest ${verb}_bw -s 65536 -n 200
    check "$TOPOLOGY: ib_${verb}_lat" perftest ${verb}_lat -s 64 -n 100
  done
  check "$TOPOLOGY: ib_atomic_bw" perftest atomic_bw -n 500
  check "$TOPOLOGY: ib_atomic_lat" perftest atomic_lat -n 100 -A CMP_AND_SWAP
}

check_rping() {
  local network
  for network in vlan ipv6 ipv4; do
    use_$network
    check "$TOPOLOGY: rping -V, $network" rping_pair 10 20000
  done
}

check_stock_tools() {
  check "$TOPOLOGY: ibv_devinfo -v" describes_the_device
  check_pingpongs
  check_perftests
  check_rping
}
