# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Storms of rdma_cm connections between the two sides of the topology.

readonly CM_STORM=$BUILD/tests/selftests/programs/storm/cm-storm
STALL=0
# The most connections that the server accepts in a second, or 0 for no limit.
ACCEPT_RATE=0

# mad_window N: -1 is the default.
mad_window() {
  echo "$1" >/sys/module/hnsx/parameters/mad_window
}

# has_said SIDE WORD
has_said() {
  grep -qx "$2" "$SCRATCH/$1"
}

# The pause is beyond the sender, as in a switch, since netem tells it that a frame has left.
plug_links() {
  local side
  for side in server client; do
    on $side tc -batch - <<END
qdisc add dev ${NETDEV[$side]} root handle 1: netem delay 1us limit 100000
qdisc add dev ${NETDEV[$side]} parent 1:1 plug limit 100000000
END
  done
}

client_link_is_empty() {
  [[ $(on client tc -statistics qdisc show dev "${NETDEV[client]}") == *'backlog 0b 0p'* ]]
}

unplug_links() {
  local side
  for side in server client; do
    on $side tc qdisc change dev "${NETDEV[$side]}" parent 1:1 plug release_indefinite || return
  done
  wait_until client_link_is_empty
}

# Holds CPU 1 as a real-time task until the file goes, and fails if that takes 30 s.
hog_cpu_1() {
  # shellcheck disable=SC2016
  chrt --fifo 1 taskset 2 bash -c \
    ': >"$0"; while [[ -e $0 ]]; do ((SECONDS < 30)) || exit; done' "$SCRATCH/stalled"
}

# set_ksoftirqd_policy POLICY PRIORITY
set_ksoftirqd_policy() {
  local pid
  for pid in $(pgrep '^ksoftirqd/'); do chrt "$1" --pid "$2" "$pid"; done
}

# with_mad_worker_stalled COMMAND [ARGUMENT...]: the worker gets no time at all until 0.3 s after the
# command, while packets are still received.
with_mad_worker_stalled() {
  local cpus=/sys/devices/virtual/workqueue/ib-comp-unb-wq/cpumask cpus_before share_before status=0
  # The kernel keeps a share of each second for starved tasks, in which the worker might catch up.
  local share=/sys/kernel/debug/sched/fair_server/cpu1/runtime no_share=0
  [[ -e $share ]] || share=/proc/sys/kernel/sched_rt_runtime_us no_share=-1
  cpus_before=$(<$cpus) share_before=$(<$share)
  echo 2 >$cpus
  # A CPU that was started late has no share, and takes no setting.
  ((share_before == no_share)) || echo $no_share >$share
  set_ksoftirqd_policy --fifo 2
  (
    taskset --pid 1 $BASHPID >/dev/null || exit
    hog_cpu_1 &
    wait_until test -e "$SCRATCH/stalled" && "$@" && sleep 0.3 || status=$?
    rm -f "$SCRATCH/stalled"
    wait $! && exit $status
  ) || status=$?
  set_ksoftirqd_policy --other 0
  ((share_before == no_share)) || echo "$share_before" >$share
  echo "$cpus_before" >$cpus
  return $status
}

# prepare_storm CLIENT_CONNECTS [SERVER_CONNECTS]: it starts when the file $SCRATCH/go appears.
prepare_storm() {
  local side
  rm -f "$SCRATCH/go"
  # Beyond its backlog, a listener drops requests whatever the device.
  sysctl --quiet net.rdma_ucm.max_backlog=65536
  start server "$CM_STORM" "${ADDR[server]}" "$1" "${ADDR[client]}" "${2-0}" "$SCRATCH/go" \
    "$ACCEPT_RATE"
  start client "$CM_STORM" "${ADDR[client]}" "${2-0}" "${ADDR[server]}" "$1" "$SCRATCH/go"
  for side in server client; do
    WAIT_LIMIT=$PROGRAM_TIME_LIMIT wait_until has_said $side ready || { show_output && false; }
  done
}

# storm CLIENT_CONNECTS [SERVER_CONNECTS]: every connection is made, and then ended. With
# STALL=1 the link pauses, as under PFC, until all have been asked for; then it delivers them while
# a real-time task has the CPU of the worker that takes MADs off the receive queue.
storm() {
  local side
  prepare_storm "$@"
  ((!STALL)) || plug_links
  touch "$SCRATCH/go"
  if ((STALL)); then
    wait_until has_said server asked
    wait_until has_said client asked
    with_mad_worker_stalled unplug_links
  fi
  await_both
  expect_match "$(<"$SCRATCH/client")" "^disconnected $1 in"
  if ((STALL)); then
    for side in server client; do on $side tc qdisc delete dev "${NETDEV[$side]}" root; done
  fi
}

# cm_count GROUP/MESSAGE...: the sum of the CM's own counters over both sides, as of cm_rx_msgs/req.
cm_count() {
  local side name value sum=0
  for side in $(distinct_sides); do
    for name; do
      read -r value <"/sys/class/infiniband/${DEV[$side]}/ports/1/$name"
      sum=$((sum + value))
    done
  done
  echo $sum
}

is_at_rest() {
  counter_is "$1" mad_outstanding 0 && counter_is "$1" mad_backlog 0
}

# Each side's window is full of REQs when the other's arrive.
both_ends_connect_at_once() {
  mad_window 4
  storm 60 60
  expect_equal "REQs received" "$(cm_count cm_rx_msgs/req)" 120
  counted server mad_backlog_peak
  counted client mad_backlog_peak
  wait_until is_at_rest server
  wait_until is_at_rest client
}
