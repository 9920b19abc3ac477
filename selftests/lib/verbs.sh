# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash disable=SC2034
# Runs hnsx-verbs-test on the topology, and reads the counters that show what path the data took.

# 34 ms, so that a lost packet costs little; 268 ms where packets may wait that long to be handled.
readonly LOSSY_ACK_TIMEOUT=$((SLOWDOWN > 1 ? 16 : 13))

# For filters that take all but some: these need a set-up of their own.
readonly SPECIAL='HnsxDca*:ToRxe*:Faults*:Counts.*:Cgroup.*:Card.*:Hip09*:Dmabuf.*:OnDisk.*:Newer*'

# A command, such as prlimit, that the program runs under.
VERBS_UNDER=()
VERBS_OPTIONS=()

# run_verbs FILTER: the client makes the requests.
run_verbs() {
  local options=(--gtest_filter="$1" "${VERBS_OPTIONS[@]}"
    --local="${DEV[client]}:${GID[client]}" --remote="${DEV[server]}:${GID[server]}")
  [[ $NETEM == off ]] || options+=("--ack-timeout=$LOSSY_ACK_TIMEOUT")
  "${VERBS_UNDER[@]}" timeout --signal=KILL $((300 * SLOWDOWN)) "$VERBS_TEST" "${options[@]}"
}

# list_verbs FILTER: the names of the tests that match.
list_verbs() {
  "$VERBS_TEST" --gtest_list_tests --gtest_filter="$1" |
    awk '/^[^ ]+\.( |$)/ { suite = $1 } /^  / { print suite $1 }'
}

# check_verbs NAME FILTER [FUNCTION]: the function takes the place of run_verbs. Where rxe may warn,
# each test has a process and a kernel log of its own.
check_verbs() {
  local filter filters=("$2")
  if [[ ${ONLY_CASE-} ]] || is_lossy_with_rxe; then mapfile -t filters < <(list_verbs "$2"); fi
  for filter in "${filters[@]:-$2}"; do
    if is_wanted "$1: $filter"; then check_gtest "$1" "${3-run_verbs}" "$filter"; fi
  done
}

# counter SIDE NAME
counter() {
  local counters
  counters=$(rdma statistic show link "${DEV[$1]}/1") || return
  [[ $counters =~ \ $2\ ([0-9]+) ]] || fail "no counter $2 in: $counters" || return
  echo "${BASH_REMATCH[1]}"
}

# counter_is SIDE NAME VALUE
counter_is() {
  (("$(counter "$1" "$2")" == $3))
}

# counted SIDE NAME...: each is above zero.
counted() {
  local name value
  for name in "${@:2}"; do
    value=$(counter "$1" "$name")
    ((value > 0)) || fail "$name of ${DEV[$1]} is 0"
  done
}

# never_counted SIDE NAME...
never_counted() {
  local name value
  for name in "${@:2}"; do
    value=$(counter "$1" "$name")
    expect_equal "$name of ${DEV[$1]}" "$value" 0
  done
}
