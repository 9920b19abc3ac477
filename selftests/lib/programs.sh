# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Runs the stock RDMA programs between the two sides of the topology, and checks what they print.

: "${PROGRAM_TIME_LIMIT:=$((90 * SLOWDOWN))}"
declare -A PID # of what "start" last ran on each side

# start SIDE COMMAND [ARGUMENT...]: in the background, with its output in $SCRATCH/SIDE.
start() {
  echo "$1: ${*:2}"
  ${NS[$1]:+ip netns exec "${NS[$1]}"} timeout --signal=KILL "$PROGRAM_TIME_LIMIT" "${@:2}" \
    &>"$SCRATCH/$1" &
  PID[$1]=$!
}

# kill_side SIDE: kill -9 for the program, which "timeout" has put in a process group with itself.
kill_side() {
  kill -KILL -- "-${PID[$1]}" 2>/dev/null || true
  wait "${PID[$1]}" 2>/dev/null || true
}

stop_jobs() {
  local job
  for job in $(jobs -p); do
    kill -KILL -- "-$job" "$job" 2>/dev/null || true
  done
  wait 2>/dev/null
}

# Where perftest and the ping-pong programs exchange addresses: port 18515.
listens_on_tcp() {
  grep -qs ':4853 0*:0000 0A ' "/proc/${PID[server]}"/net/tcp{,6}
}

# listens_on TCP_PORT: in the initial namespace.
listens_on() {
  [[ $(ss --no-header --listening --tcp sport "$1") ]]
}

listens_on_rdma_cm() {
  [[ $(on server rdma resource show cm_id) == *'state LISTEN'* ]]
}

# await_server TEST
await_server() {
  wait_until "$1" || { cat "$SCRATCH/server" && false; }
}

# An error is not buffered, and so may come before the ping-pong programs' many addresses.
show_output() {
  local side
  for side in server client; do
    echo "from the $side:"
    sed '/ address: /d' "$SCRATCH/$side" | tail -n 30 | cut -c -160
  done
}

await_both() {
  local status=0
  wait "${PID[client]}" || status=$?
  if ((status)); then kill_side server; else wait "${PID[server]}" || status=$?; fi
  show_output
  return $status
}

# start_pair PROGRAM GID_OPTION [OPTION...]: for programs whose server waits on TCP. They do so on
# IPv4 alone, whatever the GID.
start_pair() {
  start server "$1" -d "${DEV[server]}" "$2" "${GID[server]}" "${@:3}"
  await_server listens_on_tcp
  start client "$1" -d "${DEV[client]}" "$2" "${GID[client]}" "${@:3}" \
    "${ADDR[server]/#2001:db8::/192.0.2.}"
}

# pingpong rc|uc|ud|srq [OPTION...]
pingpong() {
  local rounds=100 side
  start_pair "ibv_$1_pingpong" -g -c -n $rounds "${@:2}"
  await_both
  for side in server client; do
    expect_match "$(<"$SCRATCH/$side")" "^$rounds iters in"
  done
  # -c reports bad data, but does not change the exit status.
  ! grep 'invalid data' "$SCRATCH/server" || fail "the server received wrong data"
}

# rping_lost_its_exit_race SIDE STATUS: once all is done, an older rping closes its event channel
# while its own thread still reads it. That thread then ends the process, with this status and line.
rping_lost_its_exit_race() {
  (($2 == 255)) && grep -q 'rdma_get_cm_event: Bad file descriptor' "$SCRATCH/$1"
}

# count_pings: in the client's output. In that race both threads may flush the same lines.
count_pings() {
  grep -o '^ping data: rdma-ping-[0-9]*:' | sort -u | wc -l
}

# rping_pair COUNT SIZE: SEND, READ and WRITE over rdma_cm; the client compares the data.
rping_pair() {
  start server rping -s -a "${ADDR[server]}" -V -C "$1" -S "$2"
  await_server listens_on_rdma_cm
  start client rping -c -a "${ADDR[server]/[%]*/%${NETDEV[client]}}" -I "${ADDR[client]}" \
    -V -v -C "$1" -S "$2"
  wait "${PID[client]}" || rping_lost_its_exit_race client $? || { show_output && false; }
  # With loss, the client's one request to disconnect may not arrive, and the server waits for ever.
  if [[ $NETEM != on ]]; then
    wait "${PID[server]}" || rping_lost_its_exit_race server $? || { show_output && false; }
  fi
  show_output
  expect_equal "the number of pings" "$(count_pings <"$SCRATCH/client")" "$1"
}

# last_number OPTION ARGUMENT...: the number that follows the option's last use, if any.
last_number() {
  if [[ " ${*:2} " =~ .*\ $1\ ([0-9]+)\  ]]; then echo "${BASH_REMATCH[1]}"; fi
}

# perftest NAME [OPTION...]: runs ib_NAME once, and checks that it reports the size and the number
# of messages asked for. Sets FIGURE to the mean MiB/s or the median µs, and PERCENTILE_99 for a
# latency; both are empty if perftest could not calibrate its clock.
# shellcheck disable=SC2034
perftest() {
  local row size count
  size=$(last_number -s "$@") count=$(last_number -n "$@")
  start_pair "ib_$1" -x -F "${@:2}"
  await_both
  read -ra row < <(awk '/#bytes/ { getline; print }' "$SCRATCH/client") || fail "no results"
  [[ -z $size ]] || expect_equal "the size of a message" "${row[0]-}" "$size"
  # With several QPs, it may report their sum.
  [[ ${row[1]-} =~ ^[0-9]+$ && ${row[1]} -ge ${count:-1} ]] || fail "too few messages: ${row[*]}"

  FIGURE='' PERCENTILE_99=''
  # The calibration fails when the emulator stalls during it, whatever the device did.
  if grep -q 'Correlation coefficient' "$SCRATCH/client"; then return; fi
  # The fifth column is the message rate or the median latency.
  [[ ${row[4]-} =~ ^[0-9.]*[1-9][0-9.]*$ ]] || fail "ib_$1 measured: ${row[*]}"
  case $1 in
    *_bw) FIGURE=${row[3]} ;;
    *) FIGURE=${row[4]} PERCENTILE_99=${row[7]} ;;
  esac
}
