#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# iSCSI over RDMA, with and without T10 protection information. The initiator keeps IP checksums in
# memory, so the engine converts each guard to and from the CRC of the wire.
. "$TOP/selftests/lib/system.sh"
. "$TOP/selftests/lib/scsi.sh"

readonly TARGET=iqn.2003-01.org.example:disk
readonly GROUP=$LIO/iscsi/$TARGET/tpgt_1
readonly DAMAGED_SECTOR=43

# The host's own iSCSI settings and targets are hidden from it.
start_iscsid() {
  mount -t tmpfs iscsi /etc/iscsi
  mount --mkdir -t tmpfs iscsi /var/lib/iscsi
  mkdir -p /run/lock
  touch /etc/iscsi/iscsid.conf
  echo InitiatorName=iqn.2003-01.org.example:host >/etc/iscsi/initiatorname.iscsi
  iscsid --foreground &>"$SCRATCH/iscsid" &
  ISCSID=$!
  wait_until grep -q ISCSIADM /proc/net/unix
}

stop_iscsid() {
  kill -KILL "$ISCSID"
  wait "$ISCSID" 2>/dev/null || true
  umount /etc/iscsi /var/lib/iscsi
}

# load_initiator [PARAMETER...]
load_initiator() {
  if [[ -d /sys/module/ib_iser ]]; then wait_until rmmod ib_iser; fi
  modprobe ib_iser "$@"
}

node() {
  iscsiadm --mode node --targetname $TARGET --portal "${ADDR[server]}" --interface iser "$@"
}

# connect [ATTRIBUTE=VALUE...]: exports the store, and sets DISK.
connect() {
  local setting portal=$GROUP/np/${ADDR[server]}:3260
  mkdir -p "$GROUP/lun/lun_0"
  ln -s "$STORE" "$GROUP/lun/lun_0/"
  for setting in authentication=0 generate_node_acls=1 demo_mode_write_protect=0 "$@"; do
    echo "${setting#*=}" >"$GROUP/attrib/${setting%=*}"
  done
  mkdir "$portal"
  echo 1 | tee "$portal/iser" >"$GROUP/enable"
  node --op new
  node --login
  wait_until find_scsi_target
}

# check_iser NAME COMMAND [ARGUMENT...]
check_iser() {
  check "$TOPOLOGY: iSER, $1" "${@:2}"
  if compgen -G '/sys/class/iscsi_session/*' >/dev/null; then node --logout >/dev/null; fi
  wait_until has_no_scsi_target
  remove_from_configfs "$GROUP"/np/* "$GROUP"/lun/lun_0{/disk,} "$GROUP" "${GROUP%/*}"
  remove_store
}

# plain packets|copies
plain() {
  make_store
  connect
  moves_data "$1"
}

# expect_protection TYPE FORMAT: what the initiator sends on the wire, and what it keeps in memory.
expect_protection() {
  local disk=/sys/block/${DISK##*/}
  expect_equal "the type" "$(cat "$disk"/device/scsi_disk/*/protection_type)" "$1"
  expect_equal "the format" "$(<"$disk/integrity/format")" "$2"
}

# The block layer checks the engine's IP checksums, and the target its CRCs.
moves_protected_data() {
  local byte errors
  errors=$(counter server pi_errors)
  moves_data "$1"
  # These blocks sum to the two forms of zero that ones' complement has.
  for byte in '\0' '\377'; do
    head -c 8192 /dev/zero | tr '\0' "$byte" >"$SCRATCH/data"
    write_and_read_back 8192
  done
  expect_equal pi_errors "$(counter server pi_errors)" "$errors"
}

# end_to_end packets|copies TYPE BLOCK_SIZE
end_to_end() {
  make_store "$2" "$3"
  connect t10_pi=1
  expect_protection "$2" "T10-DIF-TYPE$2-IP"
  moves_protected_data "$1"
}

none_in_the_initiators_memory() {
  make_store 1
  connect t10_pi=1
  expect_protection 1 T10-DIF-TYPE1-IP
  echo 0 | tee "/sys/block/${DISK##*/}"/integrity/{write_generate,read_verify}
  moves_protected_data packets
}

# Type 3, since for type 1 the target asks for reference tags that start at 0 in every command.
none_in_the_targets_memory() {
  make_store
  connect t10_pi=1 fabric_prot_type=3
  expect_protection 3 T10-DIF-TYPE3-IP
  moves_protected_data packets
}

none_on_the_wire() {
  make_store
  connect
  expect_protection 0 T10-DIF-TYPE1-IP
  moves_protected_data packets
}

# invert_byte FILE OFFSET
invert_byte() {
  local value
  value=$(od --address-radix n --format u1 --skip-bytes "$2" --read-bytes 1 "$1")
  printf '%b' "\\x$(printf %x $((value ^ 0xff)))" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

# catches ERROR_TYPE FILE OFFSET: the target's own check is off, and the engine at each end must
# name the sector.
catches() {
  local errors sector
  make_store 1
  echo 0 >"$STORE/attrib/pi_prot_verify"
  connect t10_pi=1
  head -c 32768 /dev/urandom >"$SCRATCH/data"
  write_and_read_back 32768
  errors=$(counter server pi_errors)
  invert_byte "$2" "$3"
  ! dd if="$DISK" of=/dev/null bs=32768 count=1 iflag=direct || fail "damaged data was read as good"
  sector=$(printf %x $DAMAGED_SECTOR)
  expect_match "$(dmesg)" "isert: .*PI error found type $1 at sector 0x$sector "
  expect_match "$(dmesg)" "iser: .*PI error found type $1 at sector $sector "
  (("$(counter server pi_errors)" > errors)) || fail "pi_errors did not move"

  write_and_read_back 32768
  ! dmesg | grep 'detected conn error' || fail "the connection broke"
}

load_scsi_target
modprobe ib_isert
mkdir -p "$LIO/iscsi"
load_initiator
start_iscsid

# The initiator takes no source address, so it always uses the device that has the target's.
own_address hnsx
check_iser "local_copy on" plain copies
local_copy off
check_iser "local_copy off" plain packets

load_initiator pi_enable=1
check_iser "type 1, local_copy off" end_to_end packets 1 512
check_iser "type 3, 4096-byte blocks" end_to_end packets 3 4096
check_iser "no tuples in the initiator's memory" none_in_the_initiators_memory
check_iser "no tuples in the target's memory" none_in_the_targets_memory
check_iser "no tuples on the wire" none_on_the_wire
check_iser "damaged data is caught" catches 0 "$STORE_FILE" $((DAMAGED_SECTOR * 512 + 100))
local_copy on
check_iser "type 1, local_copy on" end_to_end copies 1 512
check_iser "a damaged reference tag is caught" \
  catches 1 "$STORE_FILE.protection" $((DAMAGED_SECTOR * 8 + 7))

stop_iscsid
rmdir "$LIO/iscsi"
wait_until rmmod ib_iser
rmmod ib_isert
