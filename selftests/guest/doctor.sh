#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# hnsx-doctor's own checks, its arguments and its JSON.
. "$TOP/selftests/lib/system.sh"
. "$TOP/selftests/lib/verbs.sh"
. "$TOP/selftests/lib/diagnosis.sh"

# finds STATUS PATTERN COMMAND...
finds() {
  local status=0 report
  report=$("${@:3}" 2>&1) || status=$?
  expect_match "$report" "$2"
  expect_equal "the exit status" $status "$1"
}

without_modules() {
  unload_hnsx
  finds 1 'FAULT +modules' "$DOCTOR"
  load_hnsx
  finds 1 'FAULT +devices' "$DOCTOR"
}

is_healthy() {
  local check
  ask client "${ADDR[server]}"
  for check in modules memlock permissions provider port gids mtu failures route path_mtu roce; do
    expect_match "$REPORT" "ok +$check "
  done
  expect_equal "the exit status" $DOCTOR_STATUS 0
}

takes_arguments_as_typed() {
  finds 0 'ok +roce' on client "$DOCTOR" " ${ADDR[server]} "
  finds 0 'none in the last 120 min' on client "$DOCTOR" --since ' 2 H' HNSX1/1
  finds 0 "is the device's own address" on client "$DOCTOR" hnsx1 "${ADDR[client]}"
  finds 2 "'hnsx7' is no hnsx device \(there are hnsx0, hnsx1\)" "$DOCTOR" hnsx7 "${ADDR[server]}"
  finds 2 "'192.0.2.300' is no address" "$DOCTOR" hnsx0 192.0.2.300
  finds 2 "--since '1.5m' is not" "$DOCTOR" --since 1.5m
  finds 2 'too many' "$DOCTOR" hnsx0 hnsx0 hnsx0
}

without_a_way_to_the_peer() {
  finds 1 'FAULT +route +there is none from 192.0.2.2 to 198.51.100.1' \
    on client "$DOCTOR" hnsx1 198.51.100.1
  finds 1 'FAULT +route +.* no host has that address' on client "$DOCTOR" hnsx1 192.0.2.77
}

# shellcheck disable=SC2016
without_the_provider() {
  finds 1 'FAULT +provider +libibverbs.so.* has not loaded it' \
    unshare --mount sh -ec 'mount -t tmpfs empty /etc/libibverbs.d; "$1" hnsx0' - "$DOCTOR"
}

without_permission() {
  chmod go= /dev/infiniband/uverbs*
  finds 1 'FAULT +permissions +/dev/infiniband/uverbs[0-9]+: Permission denied' \
    setpriv --reuid=65534 --regid=65534 --clear-groups "$DOCTOR" hnsx0
}

# Each namespace sees its own failures, and the host all.
lists_a_failure() {
  local finding
  prepare_fault rkey
  let_victim_complete
  finding=$({ "$DOCTOR" --json hnsx0 || true; } | python3 -I -S -c '
import json, sys
report = json.load(sys.stdin)
for each in report["findings"]:
    if each["severity"] == "fault":
        print(report["faults"], *(each[key] for key in "device qp peer reason vendor_err".split()))')
  expect_equal "the finding" "$finding" "1 hnsx0 ${VICTIM[server]} ${ADDR[client]} rkey_unknown $((0x150))"
  finds 0 'ok +failures +none' on client "$DOCTOR" hnsx0
  finds 0 'ok +failures +none' "$DOCTOR" --since 0 hnsx0
}

with_a_bad_port() {
  on server ip link set eth0 down
  finds 1 'FAULT +port +its interface is down' on server "$DOCTOR" hnsx0
  finds 1 'FAULT +port +its interface has no carrier' on client "$DOCTOR" hnsx1
  on client ip address flush dev eth1
  finds 1 'FAULT +gids' on client "$DOCTOR" hnsx1
}

on_a_card() {
  imitate hip09
  own_address hnsx
  imitate nothing
  finds 0 'a card keeps no list' "$DOCTOR" hnsx0
}

check "without modules, and without a device" without_modules
two_namespaces
check "a healthy host and peer" is_healthy
use_ipv6
check "a healthy host and peer, over IPv6" is_healthy
use_ipv4
check "arguments, as people type them" takes_arguments_as_typed
check "no route, and no host" without_a_way_to_the_peer
check "without the provider" without_the_provider
check "without permission" without_permission
check "a failure, as JSON and from other namespaces" lists_a_failure
check "a port that is down, and has no address" with_a_bad_port
check "on a card" on_a_card
