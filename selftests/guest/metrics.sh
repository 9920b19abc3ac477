#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Counters in sysfs and for node_exporter, sets of them for QPs, what a QP is doing, and tracing.
. "$TOP/selftests/lib/system.sh"
. "$TOP/selftests/lib/verbs.sh"
. "$TOP/selftests/lib/diagnosis.sh"

readonly CLASS=/sys/class/infiniband TRACING=/sys/kernel/debug/tracing
readonly MESSAGES=50 BYTES=65536

# metric NAME DEVICE: of the last scrape.
metric() {
  awk -v name="node_infiniband_$1{device=\"$2\",port=\"1\"}" '$1 == name { printf "%.0f", $2 }' "$SCRATCH/metrics"
}

scrape() {
  printf 'GET /metrics HTTP/1.0\r\n\r\n' | socat -t 20 - TCP:127.0.0.1:9100,shut-none >"$SCRATCH/metrics"
  expect_match "$(<"$SCRATCH/metrics")" '^node_scrape_collector_success\{collector="infiniband"\} 1$'
}

start_exporter() {
  "$KERNELS_DIR/node-exporter/usr/bin/prometheus-node-exporter" --web.listen-address=127.0.0.1:9100 \
    --collector.disable-defaults --collector.infiniband &
  wait_until listens_on 9100
}

# With no batches, the firewall counts each packet, from its IP header on.
exports_the_traffic() {
  local side packets bytes
  for side in server client; do
    on $side ip link set "${NETDEV[$side]}" gso_max_segs 1
    ip netns exec "${NS[$side]}" nft -f - <<<'table ip sent { chain out {
      type filter hook output priority 0; udp dport 4791 counter; }; }'
  done
  start_exporter
  perftest write_bw -s $BYTES -n $MESSAGES
  scrape
  for side in server client; do
    read -r packets bytes < <(on $side nft list table ip sent | sed -n 's/.*packets \(.*\) bytes/\1/p')
    expect_equal "bytes sent" "$(metric port_data_transmitted_bytes_total "${DEV[$side]}")" "$bytes"
    expect_equal "packets sent" "$(metric port_packets_transmitted_total "${DEV[$side]}")" "$packets"
  done
  expect_equal "bytes received" "$(metric port_data_received_bytes_total hnsx0)" "$bytes"
  expect_equal "packets received" "$(metric port_packets_received_total hnsx0)" "$packets"
  ((bytes > MESSAGES * BYTES)) || fail "only $bytes bytes were sent"
  expect_match "$(<"$SCRATCH/metrics")" 'infiniband_info\{board_id="ffff:4801:30",device="hnsx0",.*hca_type="hnsx_soft"'
}

# exports_a_card MODEL FILES
exports_a_card() {
  imitate "$1"
  own_address hnsx
  imitate nothing
  start_exporter
  scrape
  expect_equal "the type" "$(<$CLASS/hnsx0/hca_type)" "$1"
  expect_equal "the counters" "$(cd $CLASS/hnsx0/ports/1/counters && echo *)" "$2"
}

# standard SIDE NAME
standard() {
  cat "$CLASS/${DEV[$1]}/ports/1/counters/$2"
}

counts_local_copies() {
  perftest write_bw -s $BYTES -n $MESSAGES
  expect_equal "words sent" "$(standard server port_xmit_data)" $((MESSAGES * BYTES / 4))
  expect_equal "words received" "$(standard server port_rcv_data)" $((MESSAGES * BYTES / 4))
}

counts_link_downs() {
  ip link set eth0 down
  ip link set eth0 up
  expect_equal link_downed "$(standard server link_downed)" 1
}

takes_a_description() {
  echo 'rack 7 node 3' >$CLASS/hnsx0/node_desc
  expect_equal node_desc "$(cat $CLASS/hnsx0/node_desc && echo end)" $'rack 7 node 3\nend'
  printf '%070d' 1 >$CLASS/hnsx0/node_desc
  expect_equal node_desc "$(<$CLASS/hnsx0/node_desc)" "$(printf '%064d' 0)"
}

# of_set SIDE NAME [FILTER...]: in the side's one set of counters that matches.
of_set() {
  rdma statistic qp show link "${DEV[$1]}/1" "${@:3}" | sed -n "s/.* $2 \([0-9]*\) .*/\1/p"
}

set_has() {
  (("$(of_set "${@:2}")" >= $1))
}

binds_by_itself() {
  local side before
  for side in server client; do rdma statistic qp set link "${DEV[$side]}/1" auto type on; done
  before=$(counter server rx_write_requests)
  prepare_fault rkey
  let_victim_complete
  expect_equal "the refusals of the set" "$(of_set server resp_remote_access_errors)" 1
  expect_equal "the errors of the set" "$(of_set client req_remote_access_errors)" 1
  expect_equal "the errors of the port" "$(counter client req_remote_access_errors)" 1
  expect_match "$(rdma statistic qp show link hnsx1/1)" "LQPN: <(.*,)?${VICTIM[client]}[,>]"
  [[ ! $(of_set client odp_faults) ]] || fail "a set shows a counter of the whole device"

  # What a set has counted stays in the port's counters, once.
  wait_until set_has 5 server rx_write_requests
  stop_jobs
  wait_until sets_are_gone
  (($(counter server rx_write_requests) >= before + 5)) || fail "the set's counts are lost"
  expect_equal port_rcv_packets "$(standard server port_rcv_packets)" "$(counter server rx_packets)"
  for side in server client; do rdma statistic qp set link "${DEV[$side]}/1" auto off; done
}

sets_are_gone() {
  [[ ! $(rdma statistic qp show) ]]
}

binds_by_hand() {
  prepare_fault none
  rdma statistic qp bind link hnsx1/1 lqpn "${VICTIM[client]}"
  expect_equal "the bytes before" "$(of_set client tx_bytes)" 0
  let_victim_complete
  # Two packets, each with its IPv4, UDP and base headers and its ICRC, and the first with a RETH.
  (($(of_set client retransmissions) > 0)) ||
    expect_equal "the bytes of the one QP" "$(of_set client tx_bytes)" $((8192 + 2 * 44 + 16))
  rdma statistic qp unbind link hnsx1/1 cntn "$(of_set client cntn)"
  sets_are_gone || fail "the set is still there"
  healthy_ones_still_work
}

victim_is_stuck() {
  [[ $(status_of_victim) =~ in_flight\ 8192\ retransmissions\ [1-9] ]]
}

shows_what_a_qp_is_doing() {
  HNS_DCA=1 prepare_fault rnr-ever
  expect_match "$(status_of_victim)" \
    "peer ${ADDR[server]} path_mtu 4096 rtt_us [1-9][0-9]* window [1-9][0-9]* in_flight 0 retransmissions 0 dca detached stash on last_error none"
  touch "$SCRATCH/go"
  wait_until victim_is_stuck
  expect_match "$(status_of_victim)" 'dca (send_)?attached'
}

traces_every_event() {
  local event trace
  echo 8192 >$TRACING/buffer_size_kb
  echo 1 | tee $TRACING/events/hnsx/enable >$TRACING/events/skb/kfree_skb/enable
  HNS_DCA=1 rping_pair 3 20000
  VERBS_OPTIONS=(--memory=private)
  run_verbs DataPathTransfer.EveryPadLength
  prepare_fault gone
  firewall left input reject
  touch "$SCRATCH/go"
  wait_until grep -qs 'hnsx_icmp' $TRACING/trace
  ip netns exec left nft flush ruleset
  let_victim_complete
  own_address hnsx
  pingpong rc
  echo 0 >$TRACING/events/enable

  trace=$SCRATCH/trace
  cat $TRACING/trace >"$trace"
  for event in "$TRACING"/events/hnsx/hnsx_*; do
    grep -qE " ${event##*/}: dev=hnsx[01] " "$trace" || fail "no ${event##*/} was traced"
  done
  grep -E "hnsx_drop: dev=hnsx0 qpn=${VICTIM[server]} peer=::ffff:192.0.2.2 cause=rx_no_qp" "$trace"
  # Linux 6.1 gives the place as a number.
  grep -E 'kfree_skb: .*location=([^ ]* \[hnsx_soft\]|[0-9a-f]{16}).* reason: NO_SOCKET' "$trace"
}

two_namespaces
check "node_exporter's bytes and packets are those on the wire" exports_the_traffic
two_namespaces
check "QPs are bound to sets of counters by themselves" binds_by_itself
check "a QP is bound to a set by hand" binds_by_hand
check "rdma -dd shows what a QP is doing" shows_what_a_qp_is_doing
check "every tracepoint fires, and a dropped skb has a reason" traces_every_event
own_address hnsx
check "copies within the device count as traffic" counts_local_copies
check "link_downed counts" counts_link_downs
check "node_desc can be written" takes_a_description
check "a hip09 has the counters that it keeps" exports_a_card hip09 \
  'link_downed port_rcv_errors port_rcv_packets port_xmit_discards port_xmit_packets'
check "a hip08 has hardly any" exports_a_card hip08 link_downed
