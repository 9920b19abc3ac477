#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# In a guest: storms of connections over veth, with the MAD window on and off, and on rxe.
# usage: storm.sh [slow]; with "slow", only the storm to a slow peer.
PROGRAM_TIME_LIMIT=600
. "$(dirname "$0")/lib.sh"
. "$TOP/selftests/lib/storm.sh"

readonly FORMAT='%-21s %-11s %10s %13s %10s %11s\n'

# seconds_to connected|disconnected: of the slower side.
seconds_to() {
  awk -v phase="$1" '$1 == phase && $4 > most { most = $4 } END { print most }' "$SCRATCH"/{server,client}
}

# rxe has no counter of dropped MADs, but takes a receive for every packet that it keeps.
mads_dropped() {
  local side sum=0
  for side in server client; do
    if [[ ${DEV[$side]} == rxe* ]]; then
      sum=$((sum + $(counter $side rcvd_pkts) - $(counter $side rdma_recvs)))
    else
      sum=$((sum + $(counter $side gsi_rx_dropped)))
    fi
  done
  echo $sum
}

# measure 'window on'|'window off'|rxe CLIENT_CONNECTS SERVER_CONNECTS [stalled|slow]
measure() {
  if [[ $1 == rxe ]]; then build_path veth rxe; else build_path veth hnsx; fi
  if [[ $1 == *off ]]; then mad_window 0; else mad_window -1; fi
  local STALL=0 ACCEPT_RATE=0
  case ${4-} in
    stalled) STALL=1 ;;
    slow) ACCEPT_RATE=150 ;;
  esac
  run_case storm "$2" "$3"
  local times=("$(seconds_to connected)" "$(seconds_to disconnected)")
  # shellcheck disable=SC2059
  printf "$FORMAT" "$2 + $3${4:+, $4}" "$1" "${times[0]:-failed}" "${times[1]:-failed}" "$(mads_dropped)" \
    "$(cm_count cm_rx_duplicates/{req,rep,dreq})"
  ((case_status == 0)) || [[ $1 != *on ]] || { cat "$SCRATCH/output" && exit 1; }
}

echo
# shellcheck disable=SC2059
printf "$FORMAT" connects device 'connect, s' 'disconnect, s' 'MADs lost' duplicates
loads=('1000 0 stalled' '1000 1000 stalled' '10000 0')
[[ ${1-} != slow ]] || loads=()
for load in "${loads[@]}"; do
  for device in 'window on' 'window off' rxe; do
    # shellcheck disable=SC2086
    measure "$device" $load
  done
done
# These take longer than the CM's deadline, and none may fail.
measure 'window on' 20000 0 slow
echo "$(counter client mad_deferred) of those were deferred"
