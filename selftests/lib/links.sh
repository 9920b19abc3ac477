# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash disable=SC2034
# Links that are slower than the machine, and a load for them.

readonly LINK_LOAD=$BUILD/tests/selftests/programs/load/link-load
readonly SLOW_LINK='tbf rate 20mbit burst 16k limit 100k'

# ethernet_link SERVER_TYPE: hnsx to that, through a router, with the usual MTU.
ethernet_link() {
  local side
  if [[ $1 == rxe ]]; then routed rxe '' hnsx right; else routed hnsx left hnsx right; fi
  for side in server client; do
    on $side ip link set "${NETDEV[$side]}" mtu 1500
    ip -netns "$ROUTER" link set "to${HOST[$side]}" mtu 1500
  done
}

# qdisc_at router|sender SIDE VERB ARGUMENT...: "tc qdisc" for the packets that the side sends.
qdisc_at() {
  if [[ $1 == router ]]; then
    tc -netns "$ROUTER" -statistics qdisc "$3" dev "to$(other_host "$2")" "${@:4}"
  else
    on "$2" tc -statistics qdisc "$3" dev "${NETDEV[$2]}" "${@:4}"
  fi
}

# bottleneck router|sender QDISC [CHILD]: in both directions, in place of any other.
# shellcheck disable=SC2086
bottleneck() {
  local side place
  for side in server client; do
    for place in router sender; do qdisc_at $place $side delete root 2>/dev/null || true; done
    qdisc_at "$1" $side add root handle 1: $2
    [[ ! ${3-} ]] || qdisc_at "$1" $side add parent 1:1 handle 2: $3
  done
}

# qdisc_count router|sender SIDE WORD: the number after the word's first use in the statistics.
qdisc_count() {
  [[ $(qdisc_at "$1" "$2" show) =~ $3\ ([0-9]+) ]] && echo "${BASH_REMATCH[1]}"
}

# link_load ARGUMENT...: from the client to the server; selftests/programs/load has the arguments.
link_load() {
  timeout --signal=KILL $((120 * SLOWDOWN)) "$LINK_LOAD" "$@" \
    --local="${DEV[client]}:${GID[client]}" --remote="${DEV[server]}:${GID[server]}"
}

# two_transmit_queues: two namespaces, whose sides each have a slow queue for each CPU.
two_transmit_queues() {
  local side queue
  VETH_OPTIONS='numtxqueues 2 numrxqueues 2' two_namespaces
  for side in server client; do
    qdisc_at sender $side add root handle 1: mq
    for queue in 0 1; do
      qdisc_at sender $side add parent 1:$((queue + 1)) tbf rate 20mbit burst 16k limit 10m
      on $side tee "/sys/class/net/${NETDEV[$side]}/queues/tx-$queue/xps_cpus" <<<$((1 << queue)) >/dev/null
    done
  done
}
