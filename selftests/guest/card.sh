#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# What only a card has, on imitated ones: its errors, its settings, its form of DCA and its limits.
. "$TOP/selftests/lib/system.sh"
. "$TOP/selftests/lib/contexts.sh"
. "$TOP/selftests/lib/faults.sh"
. "$TOP/selftests/lib/nvme.sh"
. "$TOP/selftests/lib/verbs.sh"

readonly PARAMETERS=/sys/module/hnsx_soft/parameters
# These expect a QP's two rings to give up their pages separately.
readonly WITH_PARTS='*.AReceiveIdOutlives*:*.AQpWithReceivesPosted*:*.APoolFull*:*.ResetAndError*'

logged() {
  dmesg | grep -E "$1"
}

error_is_gone() {
  (($(<"$(faults_of server)/ecc") == 0))
}

# The server has a QP, a CQ, an SRQ and a region, so each table has a root.
ecc_errors_are_corrected() {
  local table names=(QPC CQC MPT SRQC GMV 'QPC timer' 'CQC timer' SCCC)
  start server ibv_srq_pingpong -d hnsx0 -g "${GID[server]}" -c -n 100
  await_server listens_on_tcp
  for table in "${!names[@]}"; do
    echo "$table" >"$(faults_of server)/ecc"
    wait_until counter_is server ecc_errors $((table + 1))
    error_is_gone
    logged "ECC error in ${names[table]} root 0x[0-9a-f]+: corrected"
  done
  start client ibv_srq_pingpong -d hnsx0 -g "${GID[client]}" -c -n 100 localhost
  await_both
}

# Of these tests, each makes a QP fail, and all together more than the limit allows.
errors_are_logged_at_a_limited_rate() {
  local before lines
  before=$(dmesg | grep -c 'access error on QP' || true)
  VERBS_OPTIONS=(--gtest_repeat=30)
  run_verbs HnsxImport.EventsGoToWhoeverMadeTheQp >/dev/null
  lines=$(($(logged 'access error on QP [0-9]+ \(event 0x7, subtype 0\)' | wc -l) - before))
  ((lines > 0 && lines < 30)) || fail "$lines lines were logged"
}

failed_commands_are_counted() {
  never_counted client mailbox_errors command_errors
  run_verbs Faults.AFailedCommandCostsOnlyItsVerb
  expect_equal mailbox_errors "$(counter client mailbox_errors)" 1
  logged 'mailbox 0x[0-9a-f]+ on object 0x[0-9a-f]+ failed'
}

congestion_parameters_can_be_set() {
  local all
  all=$(faults_of server) all=${all/hnsx_soft\//hnsx/}
  expect_equal "the number of parameters" "$(find "$all" -type f | wc -l)" 32
  echo 4096 >"$all/dcqcn_cc_param/ai"
  echo 0xa >"$all/dip_cc_param/tkp"
  expect_equal "DCQCN's" "$(cat "$all"/dcqcn_cc_param/{ai,f,tkp} | xargs)" '4096 2 1'
  expect_equal "DIP's" "$(cat "$all"/dip_cc_param/{ai,f,tkp} | xargs)" '772 2 10'
  ! echo 999 >"$all/hc3_cc_param/bandwidth" || fail "999 was accepted"
  logged 'hc3_cc_param/bandwidth must be from 1000 to 4294967295'
}

has_connected_qps() {
  (($(rdma resource show qp link hnsx0/1 | grep -c 'type RC state RTS') == 2))
}

# Both QPs have the same peer.
qps_take_the_default_and_share_a_state() {
  local qpn states=()
  start_pair ibv_rc_pingpong -g -n 100000000
  wait_until has_connected_qps
  for qpn in $(rdma resource show qp link hnsx0/1 | grep 'type RC' | grep -oP ' lqpn \K\d+'); do
    read_context qp link hnsx0/1 lqpn "$qpn"
    expect_equal QPC_CONG_ALGO_TMPL_ID "$(bits 455 448)" $((3 * 64))
    expect_equal QPCEX_DIP_CTX_IDX_VLD "$(bits 2050 2050)" 1
    states+=("$(bits 2070 2051)")
  done
  expect_equal QPCEX_DIP_CTX_IDX "${states[0]}" "${states[1]}"
}

has_gid_on() {
  grep -qsx "$1" /sys/class/infiniband/hnsx0/ports/1/gid_attrs/ndevs/{0..15}
}

# bond_in_mode MODE
bond_in_mode() {
  ip -batch - <<END
link add bond0 type bond mode $1
link set eth0 down
link set eth0 master bond0
link set bond0 up
address add 203.0.113.1/24 dev bond0
END
}

only_an_active_backup_bond_has_gids() {
  bond_in_mode balance-xor
  wait_until logged 'no RoCE on bond0: only an active-backup bond works'
  ! has_gid_on bond0 || fail "the bond has a GID"
  ip link delete bond0
  bond_in_mode active-backup
  wait_until has_gid_on bond0
  ip link delete bond0
}

a_failed_fence_resets_nothing() {
  local index
  index=$(device_index server)
  echo 1 >"$(faults_of server)/lose_doorbells"
  start server ibv_rc_pingpong -d hnsx0 -g "${GID[server]}"
  await_server listens_on_tcp
  kill_side server
  wait_until logged 'the fence after a deregistration failed'
  echo 0 >"$(faults_of server)/lose_doorbells"
  pingpong rc -s 4096
  expect_equal "failed fences" "$(logged 'the fence after' | wc -l)" 1
  expect_equal "the device's index" "$(device_index server)" "$index"
}

imitate hip08
own_address hnsx
check "hip08: a failed fence resets nothing" a_failed_fence_resets_nothing

imitate hip09
own_address hnsx
check "hip09: ECC errors are corrected" ecc_errors_are_corrected
check "hip09: errors are logged, at a limited rate" errors_are_logged_at_a_limited_rate
check "hip09: failed commands are counted" failed_commands_are_counted
check "hip09: congestion parameters can be set" congestion_parameters_can_be_set
check_verbs hip09 "HnsxDca.*:HnsxDcaBurst.*:HnsxDcaStress.*:Hip09Dca.*-$WITH_PARTS"
HNS_DCA=1 HNS_DCA_MIN_SIZE=0 check_verbs "hip09, HNS_DCA=1" 'DataPathTransfer.*:CommonSrq.*'
check "hip09: only an active-backup bond has GIDs" only_an_active_backup_bond_has_gids

echo 1 >$PARAMETERS/limited_banks
echo 3 >$PARAMETERS/default_congestion
own_address hnsx
check_verbs "hip09, with limited banks" 'Hip09LimitedBanks.*'
check "hip09: QPs take firmware's default, DIP, and share a state" \
  qps_take_the_default_and_share_a_state
echo 0 | tee $PARAMETERS/limited_banks >$PARAMETERS/default_congestion

echo 6 >$PARAMETERS/log_objects
own_address hnsx
echo 20 >$PARAMETERS/log_objects
check_verbs "hip09, with 64 QPs" 'Hip09FewQps.*'

load_nvme
veth_in_one_namespace
TOPOLOGY=hip09 check_nvme "fio over NVMe-oF, as host and as target" passes_fio
unload_nvme
imitate nothing
