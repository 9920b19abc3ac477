#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Users and peers that misbehave harm only themselves, leave nothing behind, and log nothing.
. "$TOP/selftests/lib/system.sh"
. "$TOP/selftests/lib/verbs.sh"

# ib_core says this of any device, before it calls the driver.
readonly BEYOND_THE_DRIVER='_psn overflow, masking to 24 bits'

has_resources() {
  [[ $(rdma resource show) == "$1" ]]
}

# A busy guest says a few things of its own accord, about its clocks for instance.
log_is_quiet() {
  local log
  log=$(dmesg | sed "/$BEYOND_THE_DRIVER/d")
  if grep -qE 'hnsx|infiniband|ib_' <<<"$log" || (($(wc -l <<<"$log") > 15)); then
    fail "the kernel logged: $(head <<<"$log")"
  fi
}

# without_a_trace FILTER
without_a_trace() {
  local before
  before=$(rdma resource show)
  local VERBS_UNDER=(${NS[client]:+env "FORGER_NETNS=/run/netns/${NS[client]}"})
  run_verbs "$1"
  wait_until has_resources "$before"
  log_is_quiet
}

check_hostile() {
  check_verbs "$TOPOLOGY" "$1" without_a_trace
}

[[ ! -e /dev/udmabuf ]] || chmod a+rw /dev/udmabuf
own_address hnsx
check_hostile 'FaultsOfAScribbler.*:FaultsOfACaller.*:FaultsOfEndlessRnr.*:HnsxProbing.*'
local_copy off
TOPOLOGY+=", local_copy off"
check_hostile 'FaultsOfChurn.*:FaultsOfEndlessRnr.*'
two_namespaces
check_hostile 'FaultsOfAScribbler.Rings*:FaultsOfAPeer.*'
