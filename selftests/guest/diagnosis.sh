#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Each fault, among 100 healthy QPs, has its reason in the completion and in hnsx-doctor's report.
. "$TOP/selftests/lib/system.sh"
. "$TOP/selftests/lib/verbs.sh"
. "$TOP/selftests/lib/diagnosis.sh"

# The destination QP of a packet, for nft.
readonly DEST_QP=@th,104,24

# on_new_network FAMILY FUNCTION [ARGUMENT...]: so that no earlier failure is in the log.
on_new_network() {
  routed hnsx left hnsx right
  "use_$1"
  "${@:2}"
}

# names SIDE REASON: the side's doctor finds one fault, which is its victim's.
names() {
  ask "$1"
  expect_equal "the exit status" $DOCTOR_STATUS 1
  expect_match "$REPORT" "FAULT +failures +QP ${VICTIM[$1]} .*\[$2\]"
  expect_match "$REPORT" '^faults: 1,'
}

# fails_with REASON: at the requester, whose vendor_err is the manual's for that reason.
fails_with() {
  local code
  let_victim_complete
  code=$(sed -n "s/^| \(0x[0-9a-f]*\) | \`$1\` |.*/\1/p" "$TOP/docs/troubleshooting.md")
  expect_match "$COMPLETION" "^[1-9][0-9]* $code [a-zA-Z]"
  names client "$1"
  expect_match "$(status_of_victim)" "last_error $1"
  healthy_ones_still_work
}

# filtered NAMESPACE HOOK VERDICT REASON
filtered() {
  prepare_fault none
  firewall "$1" "$2" $DEST_QP "${VICTIM[server]}" "$3"
  fails_with "$4"
}

# Only a probe tells a firewall from a host that is down.
peer_drops_the_port() {
  firewall left input drop
  ask client "${ADDR[server]}"
  expect_equal "the exit status" $DOCTOR_STATUS 1
  expect_match "$REPORT" "FAULT +roce +the peer's host answers, but not on UDP port 4791: a firewall"
  expect_match "$REPORT" 'ok +path_mtu'
}

# wrong_address GID REASON
wrong_address() {
  ip -netns router route add unreachable 192.0.2.9
  on client ip route add 192.0.2.9 via 192.0.2.254
  prepare_fault "to=$1"
  fails_with "$2"
}

peers_other_address() {
  on server ip address add 192.0.2.7/32 dev "${NETDEV[server]}"
  ip -netns router route add 192.0.2.7 via "${ADDR[server]}"
  on client ip route add 192.0.2.7 via 192.0.2.254
  prepare_fault to=::ffff:192.0.2.7
  fails_with peer_silent
  ask server
  expect_match "$REPORT" "QP ${VICTIM[server]} \(peer ${ADDR[client]}\), [0-9]+ times .*\[wrong_peer\]"
}

narrow_hop() {
  ip -netns router link set to1 mtu 1500
  prepare_fault none
  fails_with hop_too_narrow
  ask client "${ADDR[server]}"
  expect_match "$REPORT" 'FAULT +path_mtu +the active MTU is 4096, but .* a path MTU of only 1024'
}

# silent_narrow_hop none|read
silent_narrow_hop() {
  firewall router forward meta length '>' 1500 drop
  prepare_fault "$1"
  fails_with large_packets_lost
}

narrow_route() {
  on client ip route change "${ADDR[server]}" via 192.0.2.254 mtu 1500
  prepare_fault none
  fails_with route_too_narrow
}

# refused FAULT REQUESTERS_REASON RESPONDERS_REASON
refused() {
  prepare_fault "$1"
  fails_with "$2"
  names server "$3"
}

no_receive() {
  prepare_fault rnr
  fails_with peer_has_no_receive
}

reports_a_fault() {
  ask "$1"
  ((DOCTOR_STATUS == 1))
}

# Nothing fails, so there is no completion.
no_receive_for_ever() {
  prepare_fault rnr-ever
  touch "$SCRATCH/go"
  wait_until reports_a_fault server
  names server no_receive_posted
  names client peer_has_no_receive
  expect_match "$(status_of_victim)" 'held_up_by peer_has_no_receive last_error none'
}

has_traffic() {
  (($(counter server rx_write_requests) > 3000))
}

# Both programs have ended by the time that the doctor is asked.
peer_killed() {
  prepare_fault none
  start_pair ib_write_bw -x -F -s 4096 -D 60 -u 14
  wait_until has_traffic
  for side in server client; do
    VICTIM[$side]=$(rdma resource show qp link "${DEV[$side]}/1" |
      sed -n 's/.* lqpn \([0-9]*\) .* comm ib_write_bw.*/\1/p')
  done
  kill_side server
  ! wait "${PID[client]}" || fail "the client noticed nothing"
  names client peer_qp_silent
  ask server
  expect_match "$REPORT" "QP ${VICTIM[server]} \(peer ${ADDR[client]}\), [0-9]+ times .*\[no_such_qp\]"
  healthy_ones_still_work
}

as_nobody() {
  chmod a+rw /dev/infiniband/*
  on client prlimit --memlock="$1" setpriv --reuid=65534 --regid=65534 --clear-groups "${@:2}"
}

memlock() {
  prepare_fault none
  ! as_nobody 1048576 ibv_rc_pingpong -d "${DEV[client]}" -s 2000000 || fail "it could register"
  ask client
  expect_equal "the exit status" $DOCTOR_STATUS 1
  expect_match "$REPORT" 'FAULT +failures +ibv_rc_pingpong, of user 65534, was refused .*\[memlock\]'
  expect_match "$(as_nobody 1048576 "$DOCTOR" || true)" 'FAULT +memlock +.* only 1024 KiB'
}

# A router that lies: it has said that the packets are too large, and now carries them after all.
survives_icmp() {
  local before
  prepare_fault none
  ip -netns router link set to1 mtu 1500
  before=$(counter client rx_icmp_errors)
  ask client "${ADDR[server]}"
  expect_match "$(on client ip route get "${ADDR[server]}")" 'mtu 1500'
  ip -netns router link set to1 mtu 9000
  firewall router forward $DEST_QP "${VICTIM[server]}" limit rate 1/hour burst 2 packets reject
  let_victim_complete
  expect_match "$COMPLETION" '^0 0 '
  (($(counter client rx_icmp_errors) > before)) || fail "no ICMP error was about the QP"
}

staged() {
  check "$1" on_new_network "${FAMILY-ipv4}" "${@:2}"
}

staged "firewall: this host's" filtered right output drop local_firewall
staged "firewall: the peer's drops the port" peer_drops_the_port
staged "wrong peer address: nobody has it" wrong_address ::ffff:192.0.2.9 peer_unreachable
staged "wrong peer address: a host without RDMA" wrong_address ::ffff:192.0.2.254 peer_not_listening
staged "wrong peer address: another of the peer's" peers_other_address
staged "narrow hop: the route" narrow_route
staged "narrow hop: silent, for a WRITE" silent_narrow_hop none
staged "narrow hop: silent, for a READ" silent_narrow_hop read
for FAMILY in ipv4 ipv6; do
  staged "$FAMILY: firewall: a router rejects" \
    filtered router forward 'reject with icmpx admin-prohibited' remote_firewall
  staged "$FAMILY: narrow hop: a router says so" narrow_hop
  staged "$FAMILY: ICMP errors end no connection" survives_icmp
done
unset FAMILY
staged "unequal path MTUs" refused mtus peer_found_invalid path_mtus_differ
staged "wrong rkey" refused rkey peer_denied_access rkey_unknown
staged "no receive posted" no_receive
staged "no receive posted, with endless retries" no_receive_for_ever
staged "peer killed" peer_killed
# Last, since the refusal is remembered for every device.
staged "memlock" memlock
