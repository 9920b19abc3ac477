#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# usage: run-pair in-guest cost-pair
# In two guests whose clocks count instructions: what both spend on one message, while not idle.
. "$(dirname "$0")/lib.sh"
. "$(dirname "$0")/counting.sh"
. "$TOP/selftests/lib/pair.sh"

busy_nanoseconds() {
  awk '{ printf "%.0f", ($1 - $2) * 1e9 }' /proc/uptime
}

# measure ROW COLUMN TEST: the first guest is the server, and then tells the other what it spent.
measure() {
  local before messages spent other options=(--unify_units -vvs --time 4 --msg_size 65536)
  [[ $2 == sockets ]] || options+=(--use_cm 1)
  meet
  before=$(busy_nanoseconds)
  if ((OWN == 2)); then
    messages=$(qperf "${options[@]}" 192.0.2.1 "$3" |
      awk '$1 ~ /recv_msgs$/ { gsub(",", "", $3); print $3; found = 1 } END { exit !found }')
  fi
  meet
  spent=$(($(busy_nanoseconds) - before))
  if ((OWN == 1)); then
    busybox nc -l -p $((MEETING_PORT + 1)) <<<$spent
  else
    wait_until busybox nc 192.0.2.1 $((MEETING_PORT + 1)) </dev/null >"$SCRATCH/spent" 2>/dev/null
    read -r other <"$SCRATCH/spent"
    record "$1" "$2" $(((spent + other) / messages))
  fi
}

trap stop_jobs EXIT
plug_in hnsx
NS[server]=''
if ((OWN == 1)); then PROGRAM_TIME_LIMIT=3600 start server qperf >/dev/null; fi
measure 'two guests, 64 KiB SEND' sockets tcp_bw
for type in hnsx rxe; do
  [[ $type == hnsx ]] || rdma link add roce0 type $type netdev eth0
  measure 'two guests, 64 KiB SEND' $type rc_bw
  rdma link delete roce0
done
if ((OWN == 2)); then print_counts hnsx rxe sockets; fi
