# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# NVMe over Fabrics with the stock kernel modules: the server exports a disk to the client.

readonly NVME_NAME=hnsx-test NVME_SERVICE=4420 DISK_KIB=4096
BACKING_DISK=/dev/ram0 PI=0 TRANSPORT=rdma
readonly NVME_SUBSYSTEM=/sys/kernel/config/nvmet/subsystems/$NVME_NAME
readonly NVME_PORT=/sys/kernel/config/nvmet/ports/1

# load_nvme [PARAMETER...]: the parameters are nvme-rdma's.
load_nvme() {
  modprobe brd rd_nr=1 rd_size=$DISK_KIB
  modprobe nvmet-rdma
  modprobe nvme-rdma "$@"
  [[ -d /sys/kernel/config/nvmet ]] || mount -t configfs configfs /sys/kernel/config
}

unload_nvme() {
  rmmod nvme-rdma nvmet-rdma brd
}

find_scsi_disk() {
  BACKING_DISK=$(compgen -G '/sys/bus/pseudo/drivers/scsi_debug/adapter0/host*/target*/*/block/*') &&
    BACKING_DISK=/dev/${BACKING_DISK##*/} && [[ -b $BACKING_DISK ]]
}

# use_scsi_disk [PARAMETER...]: from now on, exports a new disk that keeps CRC tuples, with PI on.
use_scsi_disk() {
  if [[ -d /sys/module/scsi_debug ]]; then wait_until rmmod scsi_debug; fi
  modprobe sd_mod
  modprobe scsi_debug dev_size_mb=$((DISK_KIB >> 10)) delay=0 dix=1 guard=0 "$@"
  wait_until find_scsi_disk
  PI=1
}

# with_sockets_of SIDE COMMAND [ARGUMENT...]: nvme-tcp opens its sockets in the caller's namespace.
# "on" would hide configfs.
with_sockets_of() {
  if [[ $TRANSPORT == tcp ]]; then nsenter --net="/run/netns/${NS[$1]}" "${@:2}"; else "${@:2}"; fi
}

export_disk() {
  mkdir -p "$NVME_SUBSYSTEM/namespaces/1" "$NVME_PORT"
  echo 1 >"$NVME_SUBSYSTEM/attr_allow_any_host"
  echo $PI | tee "$NVME_SUBSYSTEM/attr_pi_enable" >"$NVME_PORT/param_pi_enable"
  echo "$BACKING_DISK" >"$NVME_SUBSYSTEM/namespaces/1/device_path"
  echo 1 >"$NVME_SUBSYSTEM/namespaces/1/enable"
  echo $TRANSPORT >"$NVME_PORT/addr_trtype"
  echo ipv4 >"$NVME_PORT/addr_adrfam"
  echo "${ADDR[server]}" >"$NVME_PORT/addr_traddr"
  echo $NVME_SERVICE >"$NVME_PORT/addr_trsvcid"
  with_sockets_of server ln -s "$NVME_SUBSYSTEM" "$NVME_PORT/subsystems/"
}

# The node in /dev appears before the link in /sys/block.
find_disk() {
  DISK=$(compgen -G '/dev/nvme*n1') && grep -qsvx 0 "/sys/block/${DISK##*/}/size"
}

# connect_disk [OPTION...]: sets DISK. With ctrl_loss_tmo=0, no reconnection can hide a broken QP.
connect_disk() {
  local options=("transport=$TRANSPORT" "traddr=${ADDR[server]}" "host_traddr=${ADDR[client]}"
    "trsvcid=$NVME_SERVICE" "nqn=$NVME_NAME" nr_io_queues=2 queue_size=16 ctrl_loss_tmo=0 "$@")
  (IFS=, && echo "${options[*]}") | with_sockets_of client dd of=/dev/nvme-fabrics status=none
  wait_until find_disk
}

# fio_verify [OPTION...]: writes requests of 4 KiB to 1 MiB, and reads them back.
fio_verify() {
  timeout --signal=KILL $((200 * SLOWDOWN)) \
    fio --filename="$DISK" --direct=1 --ioengine=libaio --iodepth=8 \
    --rw=randwrite --verify=crc32c --verify_fatal=1 --verify_state_save=0 --thread "$@" \
    --name=small --size=512k --bssplit=4k/50:12k/30:64k/20 \
    --name=medium --offset=1m --size=1m --bs=256k \
    --name=large --offset=2m --size=2m --bs=1m
}

has_no_controller() {
  ! compgen -G '/sys/class/nvme/nvme*' >/dev/null
}

disconnect_disk() {
  local control
  for control in /sys/class/nvme/nvme*/delete_controller; do
    if [[ -e $control ]]; then echo 1 >"$control"; fi
  done
  wait_until has_no_controller
}

# Undoes as much of export_disk and connect_disk as was done.
remove_disk() {
  disconnect_disk
  if [[ -d $NVME_PORT ]]; then
    rm -f "$NVME_PORT/subsystems/$NVME_NAME"
    rmdir "$NVME_PORT" "$NVME_SUBSYSTEM/namespaces/1" "$NVME_SUBSYSTEM"
  fi
}

passes_fio() {
  export_disk
  connect_disk
  fio_verify
}

# Only the I/O meets the loss: one lost MAD takes longer than a new controller is kept alive.
passes_fio_with_loss() {
  export_disk
  connect_disk keep_alive_tmo=200
  netem on
  fio_verify
  (($(packets_dropped server) > 0 && $(packets_dropped client) > 0)) || fail "nothing was lost"
  netem off
}

# shows_protection TYPE
shows_protection() {
  local bytes=/sys/block/${DISK##*/}/metadata_bytes
  expect_equal "the format" "$(<"/sys/block/${DISK##*/}/integrity/format")" "T10-DIF-TYPE$1-CRC"
  # Linux 6.1 does not say; the format implies it.
  [[ ! -e $bytes ]] || expect_equal "the size of the metadata" "$(<"$bytes")" 8
}

# passes_protected_fio TYPE [CASE]: the disk checks the tuples of each write, and the host of each
# read.
passes_protected_fio() {
  "${2-passes_fio}"
  shows_protection "$1"
  never_counted server pi_errors
  never_counted client pi_errors
}

has_written() {
  local -a counts
  read -ra counts < <(cat /sys/class/nvme/nvme*/nvme*n1/stat)
  ((counts[4] >= 4))
}

keep_writing() {
  local whole_disk=(bs=16K count=$((DISK_KIB / 16)) status=none)
  while dd if=/dev/zero of="$DISK" oflag=direct conv=nocreat "${whole_disk[@]}"; do :; done
  touch "$SCRATCH/write-failed"
}

# survives_deletion SIDE
survives_deletion() {
  export_disk
  connect_disk
  rm -f "$SCRATCH/write-failed"
  keep_writing &
  wait_until has_written
  [[ ! -e $SCRATCH/write-failed ]] || fail "writing failed too soon"
  timeout 30 rdma link delete "${DEV[$1]}"
  wait_until test -e "$SCRATCH/write-failed"
  wait_until has_no_controller
}

# check_nvme NAME COMMAND [ARGUMENT...]
check_nvme() {
  check "$TOPOLOGY: $1" "${@:2}"
  remove_disk
}
