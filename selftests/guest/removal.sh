#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Whatever is taken away in the middle of a transfer, nothing hangs and the modules still unload.
. "$TOP/selftests/lib/system.sh"

transfer_options=()

is_moving_data() {
  awk '$1 == 65536 && $2 > 0 { moving = 1 } END { exit !moving }' "$SCRATCH/client"
}

# The programs stay in the initial namespace, where they keep no other one alive.
start_transfer() {
  local -A NS=([server]='' [client]='') ADDR=([server]=127.0.0.1)
  start_pair "ib_$1_bw" -x -F -s 65536 "${transfer_options[@]}" --run_infinitely -D 1
  wait_until is_moving_data || { show_output && false; }
}

is_gone() {
  [[ ! -e /sys/class/infiniband/${DEV[$1]} ]]
}

# Removal must not wait for the applications, which are still running.
delete_link() {
  timeout 30 rdma link delete "${DEV[$1]}"
  is_gone "$1"
}

delete_netdev() {
  on "$1" timeout 30 ip link delete "${NETDEV[$1]}"
  wait_until is_gone "$1"
}

delete_namespace() {
  ip netns delete "${NS[$1]}"
  wait_until is_gone "$1"
}

has_no_user_objects() {
  local kind
  for kind in qp cq mr pd; do
    [[ $(rdma resource show $kind) != *' pid '* ]] || return
  done
}

kill_application() {
  kill_side "$1"
  if [[ $1 == server ]]; then
    # Its peer must find out, by an error completion.
    wait_until grep -q 'Completion with error' "$SCRATCH/client"
  fi
  stop_jobs
  wait_until has_no_user_objects
  pingpong rc
}

# survives VERB ACTION SIDE
survives() {
  start_transfer "$1"
  "$2" "$3"
  stop_jobs
  remove_topology
  unload_hnsx
}

# check_removal TOPOLOGY VERB ACTION SIDE
check_removal() {
  "$1"
  check "$TOPOLOGY: ${3//_/ } of the $4 during ${2^^}, then rmmod${HNS_DCA:+, with DCA}" survives "${@:2}"
  load_hnsx
}

check_removal own_address write delete_link server
check_removal own_address read kill_application server
check_removal two_namespaces write delete_link server
check_removal two_namespaces read delete_link client
check_removal two_namespaces send delete_netdev client
check_removal two_namespaces write delete_namespace server
check_removal two_namespaces write kill_application server
check_removal two_namespaces read kill_application client

# With so small a pool, pages move between the QPs all the time.
export HNS_DCA=1 HNS_DCA_UNIT_SIZE=4K HNS_DCA_MIN_SIZE=0
transfer_options=(-q 8 -t 4)
check_removal two_namespaces send delete_link server
check_removal own_address write kill_application server
