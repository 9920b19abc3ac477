# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# A process on each side that moves data to the other and verifies it. The server's uses DCA.

readonly TRAFFIC=$BUILD/tests/selftests/long/soak/hnsx-soak-traffic
# 67 ms, so that a connection outlasts some flaps and not others.
readonly ACK_TIMEOUT=14
# What a worker may end on: a completion that says that the peer or the device is gone, or a verb
# that is refused.
readonly INTERRUPTION='(transport retry counter exceeded|Work Request Flushed Error).* came, not'
readonly REFUSAL='^to state [0-9]|^no (CQ|QP|SRQ): |post_chain\('
declare -A PEER=([server]=client [client]=server) USES_DCA=([server]=1 [client]=0)

start_worker() {
  local peer=${PEER[$1]}
  : >"$SCRATCH/$1"
  HNS_DCA=${USES_DCA[$1]} RDMAV_ALLOW_DISASSOC_DESTROY=1 "$TRAFFIC" --seed=$RANDOM \
    --local="${DEV[$1]}:${GID[$1]}" --remote="${DEV[$peer]}:${GID[$peer]}" \
    --ack-timeout=$ACK_TIMEOUT &>>"$SCRATCH/$1" &
  PID[$1]=$!
}

is_running() {
  kill -0 "${PID[$1]}" 2>/dev/null
}

has_ended() {
  ! is_running "$1"
}

verified_bytes() {
  awk '$1 == "verified" { bytes = $2 } END { print bytes ? bytes : 0 }' "$SCRATCH/$1"
}

# moved_or_ended SIDE BYTES_BEFORE
moved_or_ended() {
  has_ended "$1" || (($(verified_bytes "$1") > $2))
}

# Succeeds once the worker has verified more, and fails if it ends instead.
moves_on() {
  wait_until moved_or_ended "$1" "$(verified_bytes "$1")" || exit
  is_running "$1"
}

first_failure() {
  awk '/: Failure$/ { count++ } count == 1' "$SCRATCH/$1"
}

# The second batch is one that began after whatever has just happened.
survives() {
  moves_on "$1" && moves_on "$1"
}

expect_survival() {
  survives "$1" || fail "the $1's worker ended: $(first_failure "$1")"
}

# collect SIDE STATUS: waits for the worker's end, and adds its bytes to the total.
collect() {
  local status=0
  wait_until has_ended "$1"
  wait "${PID[$1]}" || status=$?
  verified_bytes "$1" >>"$SCRATCH/verified"
  expect_equal "the status of the $1's worker" $status "$2"
}

kill_worker() {
  kill -KILL "${PID[$1]}"
  collect "$1" $((128 + 9))
  expect_equal "what the $1's worker found" "$(first_failure "$1")" ''
}

# The worker notices by itself, and not by wrong data or by waiting in vain.
expect_interruption() {
  collect "$1" 1
  expect_match "$(first_failure "$1")" "$INTERRUPTION|$REFUSAL"
}

start_workers() {
  local side
  for side; do start_worker "$side"; done
  for side; do expect_survival "$side"; done
}
