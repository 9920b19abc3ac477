# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# For iSER and SRP: a file that the kernel's SCSI target exports, and checked I/O to that disk.
. "$TOP/selftests/lib/consumers.sh"

readonly LIO=/sys/kernel/config/target
readonly STORE=$LIO/core/fileio_0/disk STORE_FILE=/run/disk STORE_BYTES=$((4 << 20))

load_scsi_target() {
  modprobe --all sd_mod target_core_file
  [[ -d $LIO ]] || mount -t configfs configfs /sys/kernel/config
}

# make_store [PROTECTION_TYPE [BLOCK_SIZE]]
make_store() {
  mkdir -p $STORE
  truncate --size $STORE_BYTES $STORE_FILE
  echo "fd_dev_name=$STORE_FILE,fd_dev_size=$STORE_BYTES" >$STORE/control
  echo 1 >$STORE/enable
  echo "${2-512}" >$STORE/attrib/block_size
  if ((${1-0})); then
    echo "$1" >$STORE/attrib/pi_prot_type
    echo 1 >$STORE/attrib/pi_prot_format
  fi
}

# remove_from_configfs PATH...: those that exist, in that order.
remove_from_configfs() {
  local path
  for path; do
    if [[ -L $path ]]; then rm "$path"; elif [[ -d $path ]]; then rmdir "$path"; fi
  done
}

remove_store() {
  remove_from_configfs $STORE "${STORE%/*}"
  rm -f $STORE_FILE{,.protection}
}

# Sets DISK. The node in /dev appears before the disk can be opened.
find_scsi_target() {
  local vendor
  vendor=$(grep -ls '^LIO-ORG' /sys/block/sd*/device/vendor) || return
  vendor=${vendor%/device/vendor}
  DISK=/dev/${vendor##*/}
  { : <"$DISK"; } 2>/dev/null
}

has_no_scsi_target() {
  ! grep -qs '^LIO-ORG' /sys/bus/scsi/devices/*/vendor
}

# write_and_read_back REQUEST_SIZE: $SCRATCH/data. The target's file is the witness for writes.
write_and_read_back() {
  local bytes
  bytes=$(stat --format %s "$SCRATCH/data")
  dd if="$SCRATCH/data" of="$DISK" bs="$1" oflag=direct conv=nocreat status=none
  cmp --bytes "$bytes" $STORE_FILE "$SCRATCH/data"
  dd if="$DISK" bs="$1" count=$((bytes / $1)) iflag=direct status=none | cmp - "$SCRATCH/data"
}

# Small enough to go inside the command, of several pages, and split into several commands.
readonly REQUEST_SIZES=(4096 36864 1048576) REQUESTS_OF_EACH=2
readonly REQUESTS=$((REQUESTS_OF_EACH * ${#REQUEST_SIZES[@]}))
readonly REQUEST_BYTES=$((REQUESTS_OF_EACH * ($(IFS=+ && echo "${REQUEST_SIZES[*]}"))))

moves_each_size() {
  local size
  for size in "${REQUEST_SIZES[@]}"; do
    head -c $((REQUESTS_OF_EACH * size)) /dev/urandom >"$SCRATCH/data"
    write_and_read_back "$size"
  done
}

# moves_data packets|copies
moves_data() {
  if [[ $1 == packets ]]; then
    in_packets $REQUEST_BYTES moves_each_size
  else
    in_local_copies $((2 * REQUESTS)) moves_each_size
  fi
  # SCSI retries what fails, which would hide it.
  ! dmesg | grep -iE 'error|fail|abort' || fail "the kernel complained"
}
