#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Flow control of the connection manager's MADs. "make bench" has the storms of thousands.
. "$TOP/selftests/lib/system.sh"
. "$TOP/selftests/lib/verbs.sh"
. "$TOP/selftests/lib/storm.sh"

readonly DEAD_PEER=192.0.2.99 DEFAULT_WINDOW=128 BURST=900 SLOW_CONNECTS=110

# start_dead_connects COUNT: the neighbour is known, so the REQs leave, and nobody takes them.
start_dead_connects() {
  on client ip neighbour replace $DEAD_PEER lladdr 02:00:00:00:00:99 dev "${NETDEV[client]}"
  NS[dead]=${NS[client]}
  start dead "$CM_STORM" "${ADDR[client]}" 0 $DEAD_PEER "$1" /
}

is_above_zero() {
  (("$(counter client "$1")" > 0))
}

# From Linux 6.17, ib_core passes no more requests to a driver than our default window holds.
core_paces_requests() {
  grep -qw change_mad_state /proc/kallsyms
}

a_dead_peer_holds_up_no_other() {
  local window=$DEFAULT_WINDOW
  if core_paces_requests; then
    window=$((DEFAULT_WINDOW / 2))
    mad_window $window
  fi
  start_dead_connects $((window + 32))
  wait_until counter_is client mad_backlog 32
  expect_equal "outstanding requests" "$(counter client mad_outstanding)" $window
  rping_pair 1 100
  wait_until is_above_zero mad_requeued
}

cancelled_connects_leave_nothing() {
  mad_window 4
  start_dead_connects 100
  wait_until is_above_zero mad_backlog
  kill_side dead
  wait_until is_at_rest client
}

# At one a second they take longer than the CM's 16 tries: 74 s, or 98 s in Linux 6.1.
start_slow_storm() {
  mad_window 2
  PROGRAM_TIME_LIMIT=$((150 * SLOWDOWN)) ACCEPT_RATE=1 prepare_storm $SLOW_CONNECTS
  touch "$SCRATCH/go"
  wait_until has_said client asked
}

# The CM has time for four retries of each, and counts them when the request ends.
waiting_for_a_slow_peer_uses_up_no_retries() {
  local retries
  start_slow_storm
  sleep 20
  kill_side client
  WAIT_LIMIT=5 wait_until is_at_rest client
  wait_until cm_has_ended_requests $SLOW_CONNECTS
  retries=$(cm_count cm_tx_retries/req)
  ((retries <= 2 * SLOW_CONNECTS)) || fail "$SLOW_CONNECTS requests used $retries retries"
  counted client mad_deferred
}

cm_has_ended_requests() {
  (($(cm_count cm_tx_msgs/req) - $(cm_count cm_tx_retries/req) == $1))
}

a_slow_peer_fails_no_connect() {
  start_slow_storm
  await_both
  expect_match "$(<"$SCRATCH/client")" "^connected $SLOW_CONNECTS in 1[0-9][0-9]\."
}

# Only its kernel shows that it is alive, by an MRA for each REQ that comes twice.
a_server_that_pauses_fails_no_connect() {
  mad_window 2
  PROGRAM_TIME_LIMIT=$((150 * SLOWDOWN)) prepare_storm $SLOW_CONNECTS
  kill -STOP -- "-${PID[server]}"
  touch "$SCRATCH/go"
  sleep 105
  kill -CONT -- "-${PID[server]}"
  await_both
  expect_match "$(<"$SCRATCH/client")" "^connected $SLOW_CONNECTS in 1[0-9][0-9]\."
}

a_slow_peer_that_dies_is_reported_in_the_usual_time() {
  local died_at silence made held
  start_slow_storm
  wait_until is_above_zero mad_deferred
  netem on 100%
  died_at=$SECONDS
  ! wait "${PID[client]}" || fail "every connect succeeded"
  silence=$((SECONDS - died_at))
  expect_match "$(<"$SCRATCH/client")" '^failed [0-9]+ with RDMA_CM_EVENT_REJECTED, status 3$'
  ((silence >= 65 && silence <= 100)) || fail "the last connect failed after $silence s"
  # Only the DREQs of the connections that were made may be left, and each waits out its lease.
  made=$((SLOW_CONNECTS - $(awk '$1 == "failed" { sum += $2 } END { print sum }' "$SCRATCH/client")))
  held=$(($(counter client mad_backlog) + $(counter client mad_outstanding)))
  echo "$made connections were made, and $held requests are held after $silence s"
  ((held <= made)) || fail "failed connects are still held"
  netem off
  wait_until is_at_rest client
}

# The burst is larger than QP1's receive queue, which the stalled worker cannot refill.
a_burst_overruns_the_peer_without_the_window() {
  mad_window 0
  STALL=1 storm $BURST
  counted server gsi_rx_dropped
  never_counted client mad_backlog_peak
}

the_same_burst_loses_nothing_with_it() {
  STALL=1 storm $BURST
  never_counted server gsi_rx_dropped
  never_counted client gsi_rx_dropped
  expect_equal "REQs received" "$(cm_count cm_rx_msgs/req)" $BURST
}

the_limit_of_ib_core_alone_loses_nothing() {
  mad_window 0
  the_same_burst_loses_nothing_with_it
}

a_small_burst_loses_nothing() {
  storm $((DEFAULT_WINDOW + 32))
  never_counted server gsi_rx_dropped
  wait_until is_at_rest client
}

the_link_goes_with_a_backlog() {
  mad_window 4
  start_dead_connects 100
  wait_until is_above_zero mad_backlog
  timeout 30 rdma link delete "${DEV[client]}"
  stop_jobs
  remove_topology
  unload_hnsx
}

bursts=(a_burst_overruns_the_peer_without_the_window the_same_burst_loses_nothing_with_it)
! core_paces_requests || bursts[0]=the_limit_of_ib_core_alone_loses_nothing
# The CM's timers do not stretch for the debug kernel, where a large burst would outlast them.
((SLOWDOWN == 1)) || bursts=(a_small_burst_loses_nothing)

slow_peers=(waiting_for_a_slow_peer_uses_up_no_retries)
# rdma_cm's timeouts cannot be shortened, so each of these takes over a minute and a half.
! on_every_path || slow_peers+=(a_slow_peer_fails_no_connect a_server_that_pauses_fails_no_connect
  a_slow_peer_that_dies_is_reported_in_the_usual_time)

# Each case has new devices, whose counters start from zero.
for case in both_ends_connect_at_once a_dead_peer_holds_up_no_other \
  cancelled_connects_leave_nothing "${bursts[@]}" "${slow_peers[@]}" the_link_goes_with_a_backlog; do
  two_namespaces
  mad_window -1
  check "${case//_/ }" "$case"
done
