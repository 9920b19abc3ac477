#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# usage: rounds.sh MINUTES SEED
# In a guest: each round loads the modules, starts traffic, disturbs it in every way in a random
# order, and unloads the modules under it.
. "$TOP/selftests/lib/system.sh"
. "$TOP/selftests/lib/faults.sh"
. "$(dirname "$0")/workers.sh"
. "$(dirname "$0")/memory.sh"

readonly END=$((SECONDS + $1 * 60)) SEED=$2 SIDES=(server client)
readonly EVENTS=(toggle_loss toggle_loss flap_link flap_link kill_9 kill_9 delete_link reset_device)
readonly CALM_SECONDS=2
WAIT_LIMIT=120

# Each event takes a side.

toggle_loss() {
  if [[ $NETEM == off ]]; then
    netem on
  else
    (($(packets_dropped "$1") > 0)) || fail "nothing was lost"
    netem off
  fi
}

flap_link() {
  local side
  on "$1" ip link set "${NETDEV[$1]}" down
  sleep "0.$((RANDOM % 8))"
  on "$1" ip link set "${NETDEV[$1]}" up
  for side in "${SIDES[@]}"; do
    survives "$side" && continue
    expect_interruption "$side"
    start_workers "$side"
  done
}

kill_9() {
  kill_worker "$1"
  start_workers "$1"
}

expect_interruptions() {
  expect_interruption server
  expect_interruption client
}

delete_link() {
  rdma link delete "${DEV[$1]}"
  expect_interruptions
  on "$1" rdma link add "${DEV[$1]}" type hnsx netdev "${NETDEV[$1]}"
  use_ipv4
  start_workers "${SIDES[@]}"
}

reset_device() {
  local before
  before=$(device_index "$1")
  echo 1 >"$(faults_of "$1")/reset"
  expect_interruptions
  wait_until is_new_device "$1" "$before"
  use_ipv4
  start_workers "${SIDES[@]}"
}

play_round() {
  local events=("${EVENTS[@]}") pick side
  RANDOM=$1
  rping_pair 3 1000
  netem on
  start_workers "${SIDES[@]}"
  while ((${#events[@]})); do
    pick=$((RANDOM % ${#events[@]})) side=${SIDES[RANDOM % 2]}
    echo "${events[pick]} $side"
    "${events[pick]}" "$side"
    events=("${events[@]:0:pick}" "${events[@]:pick+1}")
    sleep $CALM_SECONDS
    expect_survival server
    expect_survival client
  done
  unload_hnsx
  expect_interruptions
}

round=0
while ((round < 2 || SECONDS < END)); do
  round=$((round + 1))
  load_hnsx
  two_namespaces
  check "round $round" play_round $((SEED * 1000 + round))
  remove_topology
  if [[ -d /sys/module/hnsx ]]; then unload_hnsx; fi
  # The first round fills the caches, and loads the stock modules.
  if ((round == 1)); then baseline=$(kernel_kib); fi
done

awk '{ bytes += $1 } END { printf "# %d MiB verified, by %d processes\n", bytes / 2^20, NR }' \
  "$SCRATCH/verified"
check "no page is left pinned" expect_equal "the number of pins" "$(pinned_pages)" 0
WAIT_LIMIT=30 check "the kernel's memory is back at its baseline" wait_until is_back_at "$baseline"
cat "$SCRATCH/memory"
