#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# The paths that otherwise only a card takes: both revisions with no extensions, where the provider
# rings the real doorbell, and DMA addresses that are not pointers.
. "$TOP/selftests/lib/system.sh"
. "$TOP/selftests/lib/verbs.sh"
. "$TOP/selftests/lib/storm.sh"

readonly REVISION=/sys/module/hnsx_soft/parameters/revision

# shows_itself_as HARDWARE_VERSION PART_ID
shows_itself_as() {
  local info
  info=$(ibv_devinfo -v -d "${DEV[client]}")
  expect_match "$info" "hw_ver:\s+$1$"
  expect_match "$info" 'vendor_id:\s+0x19e5$'
  expect_match "$info" "vendor_part_id:\s+$(($2))$"
  expect_match "$info" 'RoCE v1'
  expect_match "$info" 'max_sge:\s+6[34]$'
}

# Programs choose a vendor's own library by these.
has_an_id_of_its_own() {
  local info
  info=$(ibv_devinfo -d "${DEV[client]}")
  expect_match "$info" 'vendor_id:\s+0xffff$'
  expect_match "$info" "vendor_part_id:\s+$((0x4801))$"
}

users_get_no_datagrams() {
  ! ibv_ud_pingpong -d "${DEV[client]}" -g "${GID[client]}" &>"$SCRATCH/client" || fail "it ran"
  expect_match "$(<"$SCRATCH/client")" "Couldn't create QP"
}

the_revision_is_read_as_people_type_it() {
  echo ' HIP08 ' >$REVISION
  expect_equal revision "$(<$REVISION)" hip08
  ! echo hip10 >$REVISION || fail "hip10 was accepted"
  expect_match "$(dmesg)" 'revision must be hip08 or hip09'
  expect_equal revision "$(<$REVISION)" hip08
}

the_mad_window_reads_mapped_buffers() {
  mad_window 4
  storm 40 40
  counted client mad_backlog_peak
  never_counted client mad_expired
  wait_until counter_is client mad_outstanding 0
}

check "the revision is read as people type it" the_revision_is_read_as_people_type_it

unload_hnsx
load_module "$MODULES/hnsx.ko"
load_module "$MODULES/hnsx_soft.ko" bus_addresses=1

declare -A hardware_version=([hip08]=0x100 [hip09]=0x130) part_id=([hip08]=0xa222 [hip09]=0xa228)
for revision in hip08 hip09; do
  imitate $revision
  two_namespaces
  check "$revision: shows itself" shows_itself_as "${hardware_version[$revision]}" \
    "${part_id[$revision]}"
  # Silicon takes no more inline data than fits one packet.
  check_verbs "$revision" 'DataPath*:CommonSrq.*:CommonQpState.*:HnsxRereg.*:Card.*-*Inline.SpansPackets*'
  check "$revision: ibv_rc_pingpong -c -e" pingpong rc -s 16384 -e
  check "$revision: ibv_srq_pingpong -c" pingpong srq -s 16384
  if [[ $revision == hip08 ]]; then
    check "$revision: users get no datagrams" users_get_no_datagrams
    # These ask for more inline data than it has.
    check "$revision: ib_send_lat" perftest send_lat -n 100
    check "$revision: ib_write_lat" perftest write_lat -n 100
  else
    check "$revision: ibv_ud_pingpong -c" pingpong ud -s 4096
    check_verbs "$revision" 'HnsxXrc*:Hip09Inline.*:Hip09Congestion.*'
  fi
  for network in vlan ipv6 ipv4; do
    use_$network
    check "$revision: rping -V, $network" rping_pair 3 20000
  done
  check "$revision: the MAD window reads mapped buffers" the_mad_window_reads_mapped_buffers
done

imitate nothing
own_address hnsx
check "the engine has an id of its own" has_an_id_of_its_own
check_verbs "bus addresses" 'DataPath*:HnsxDca.*'
remove_topology
unload_hnsx
