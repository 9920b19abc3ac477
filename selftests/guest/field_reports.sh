#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# What has gone wrong for users of other software RDMA devices, with the programs that they ran.
# docs/robustness.md lists these beside the cases that other scripts cover.
. "$TOP/selftests/lib/system.sh"
. "$TOP/selftests/lib/verbs.sh"
. "$TOP/selftests/lib/nvme.sh"

readonly RETRY_EXCEEDED='Failed status 12'

has_printed() {
  grep -qsE "$2" "$SCRATCH/$1"
}

await_output() {
  wait_until has_printed "$@" || { tail -n 20 "$SCRATCH/$1" && false; }
}

# over_rdma_cm PROGRAM CLIENT_OPTION [OPTION...]: the client's option comes before the address.
over_rdma_cm() {
  start server "$1" "${@:3}"
  await_server listens_on_rdma_cm
  start client "$1" "${@:3}" ${2:+"$2"} "${ADDR[server]}"
  await_both
}

# perftest times its clock anew for each size, so -a would take minutes.
sends_small_and_large() {
  local size
  for size in 2 1048576; do
    over_rdma_cm ib_send_lat '' -R -F -n 5 -s $size
    has_printed client "^ *$size +5 "
  done
}

exchanges_datagrams() {
  over_rdma_cm udaddy -s
  has_printed client 'data transfers complete'
}

start_endless_rping() {
  start server rping -s -a "${ADDR[server]}" -V
  await_server listens_on_rdma_cm
  start client rping -c -a "${ADDR[server]}" -I "${ADDR[client]}" -V -v
  await_output client '^ping data'
}

has_exited() {
  ! kill -0 "${PID[$1]}" 2>/dev/null
}

# rping_is_told_of COMMAND [ARGUMENT...]
rping_is_told_of() {
  start_endless_rping
  on client timeout 30 "$@"
  await_output client 'device removal'
  wait_until has_exited client
}

unloads_under_rping() {
  rping_is_told_of rmmod hnsx_soft
  [[ ! -e /sys/class/infiniband/${DEV[client]} ]] || fail "the device outlived its module"
}

# start_writer NAME PORT [OPTION...]: the programs stay in the initial namespace.
start_writer() {
  local -A NS=([target]='' ["$1"]='')
  local options=(-F -s 16384 -t 8 --run_infinitely -D 1 -p "$2" "${@:3}")
  start target ib_write_bw -d "${DEV[server]}" -x "${GID[server]}" "${options[@]}"
  wait_until listens_on "$2"
  start "$1" ib_write_bw -d "${DEV[client]}" -x "${GID[client]}" "${options[@]}" 127.0.0.1
}

reports_with_progress() {
  awk '$1 == 16384 && $2 > 0 { reports++ } END { print reports + 0 }' "$SCRATCH/$1"
}

has_reported_progress() {
  (($(reports_with_progress "$1") >= $2))
}

# makes_progress NAME: in two more of its reports, since the first may have begun before now.
makes_progress() {
  wait_until has_reported_progress "$1" $(($(reports_with_progress "$1") + 2)) ||
    { tail -n 20 "$SCRATCH/$1" && false; }
}

writers_outlast_loss_but_not_silence() {
  local writer
  start_writer first 18515
  start_writer second 18516
  for writer in first second; do makes_progress $writer; done
  counted client retransmissions
  on client tc qdisc change dev "${NETDEV[client]}" parent 1:4 netem loss 100%
  for writer in first second; do await_output $writer "$RETRY_EXCEEDED"; done
}

# Seven retries of 1.07 s each.
outlasts_a_link_flap() {
  start_writer writer 18515 --qp-timeout=18
  makes_progress writer
  on server ip link set "${NETDEV[server]}" down
  sleep 2
  on server ip link set "${NETDEV[server]}" up
  makes_progress writer
  counted client ack_timeouts
}

learns_that_its_peers_namespace_went() {
  start_writer writer 18515
  makes_progress writer
  ip netns delete "${NS[server]}"
  await_output writer 'Completion with error'
}

has_no_gid() {
  ! find_gid "$@"
}

uses_a_vlan_while_it_exists() {
  local gid
  use_vlan
  NS["observer"]=${NS[server]}
  # Unless each packet comes by itself, libpcap 1.11 loses the first ones that match a VLAN filter.
  start observer tcpdump --immediate-mode -n -c 10 -i "${NETDEV[server]}" \
    'vlan 100 and udp dst port 4791'
  await_output observer 'listening on'
  rping_pair 5 100
  wait "${PID[observer]}"

  gid=$(<"/sys/class/infiniband/${DEV[server]}/ports/1/gids/${GID[server]}")
  on server ip link delete "${NETDEV[server]}.100"
  wait_until has_no_gid server "$gid"
}

has_settled_addresses() {
  [[ -z $(on "$1" ip -6 address show tentative) ]]
}

pingpong_on_gid_0() {
  GID=([server]=0 [client]=0)
  wait_until has_settled_addresses server
  wait_until has_settled_addresses client
  pingpong rc
}

# The programs meet over IPv4 whatever the GID.
pingpong_on_a_global_gid() {
  local ipv4=${ADDR[server]}
  use_ipv6
  ADDR[server]=$ipv4
  pingpong rc
}

# refuses_rtr_on_a_stale_gid SIDE: the client's GID 0 outlives its link-local address.
refuses_rtr_on_a_stale_gid() {
  GID=([server]=0 [client]=0)
  on client ip -6 address flush dev "${NETDEV[client]}" scope link
  start_pair ibv_rc_pingpong -g -n 10
  wait_until has_exited "$1"
  ! wait "${PID[$1]}" || fail "the $1 succeeded"
  expect_match "$(<"$SCRATCH/$1")" 'Failed to modify QP to RTR'
}

# The server moves to RTR first, which it can while it has a neighbour entry for the client.
cannot_connect_from_a_stale_gid() {
  on server ip neighbour replace "$(<"/sys/class/infiniband/${DEV[client]}/ports/1/gids/0")" \
    lladdr "$(on client cat "/sys/class/net/${NETDEV[client]}/address")" dev "${NETDEV[server]}"
  refuses_rtr_on_a_stale_gid client
}

cannot_connect_to_a_stale_gid() {
  on server ip -6 neighbour flush dev "${NETDEV[server]}" nud all
  refuses_rtr_on_a_stale_gid server
}

io_counts() {
  cat /sys/class/nvme/nvme*/nvme*n1/stat
}

has_io_since() {
  [[ $(io_counts) != "$1" ]]
}

# Each reset takes all the queues down, and makes them anew.
reset_under_io() {
  local _
  for _ in 1 2 3 4; do
    WAIT_LIMIT=90 wait_until has_io_since "$(io_counts)"
    echo 1 >"$(compgen -G '/sys/class/nvme/nvme*/reset_controller')"
  done
}

verifies_across_reconnections() {
  export_disk
  connect_disk ctrl_loss_tmo=60 reconnect_delay=1
  reset_under_io &
  while kill -0 $! 2>/dev/null; do fio_verify --loops=4 --minimal; done
  wait $!
}

spares_other_devices_under_another_release() {
  local devices library
  library=$(ldd /usr/bin/ibv_devices | awk '/libibverbs/ { print $3 }')
  cp "$library" "$SCRATCH/libibverbs.so.1.14.99.0"
  ln -s libibverbs.so.1.14.99.0 "$SCRATCH/libibverbs.so.1"
  expect_match "$(ibv_devices)" "${DEV[client]}"
  devices=$(LD_LIBRARY_PATH=$SCRATCH ibv_devices 2>&1)
  expect_match "$devices" 'hnsx: the provider knows rdma-core'
  expect_match "$devices" "^ +${DEV[server]}\s"
  ! grep -E "^ +${DEV[client]}\s" <<<"$devices" || fail "the device is still offered"
}

own_address hnsx
check "ib_send_lat -R" sends_small_and_large
check "udaddy to the device's own address" exchanges_datagrams
load_nvme
check_nvme "fio verifies across forced reconnections" verifies_across_reconnections
unload_nvme
check "rmmod succeeds under rping, which is told" unloads_under_rping
load_hnsx

two_namespaces
check "ibv_rc_pingpong on the link-local GID" pingpong_on_gid_0
check "ibv_rc_pingpong on a global IPv6 GID" pingpong_on_a_global_gid
check "a QP on GID 0 without its address cannot move to RTR" cannot_connect_from_a_stale_gid
check "a QP whose peer's GID 0 lacks its address cannot move to RTR" cannot_connect_to_a_stale_gid
check "frames carry a VLAN's tag, and its GIDs go with it" uses_a_vlan_while_it_exists
check "a transfer outlasts a link flap of 2 s" outlasts_a_link_flap
check "rping is told that its device was deleted" rping_is_told_of rdma link delete "${DEV[client]}"
two_namespaces
check "rping is told that its interface was deleted" \
  rping_is_told_of ip link delete "${NETDEV[client]}"
two_namespaces
check "a writer learns that its peer's namespace went" learns_that_its_peers_namespace_went
two_namespaces
netem on
check "two writers progress under loss, and fail under silence" writers_outlast_loss_but_not_silence

rxe_and_hnsx
check "under another libibverbs, rxe is still listed" spares_other_devices_under_another_release
