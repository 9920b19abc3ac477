# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# NVMe over Fabrics with the stock kernel modules: the server exports a RAM disk to the client.

readonly NVME_NAME=hnsx-test NVME_SERVICE=4420 BACKING_DISK=/dev/ram0 DISK_KIB=4096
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

export_disk() {
  mkdir -p "$NVME_SUBSYSTEM/namespaces/1" "$NVME_PORT"
  echo 1 >"$NVME_SUBSYSTEM/attr_allow_any_host"
  echo $BACKING_DISK >"$NVME_SUBSYSTEM/namespaces/1/device_path"
  echo 1 >"$NVME_SUBSYSTEM/namespaces/1/enable"
  echo rdma >"$NVME_PORT/addr_trtype"
  echo ipv4 >"$NVME_PORT/addr_adrfam"
  echo "${ADDR[server]}" >"$NVME_PORT/addr_traddr"
  echo $NVME_SERVICE >"$NVME_PORT/addr_trsvcid"
  ln -s "$NVME_SUBSYSTEM" "$NVME_PORT/subsystems/"
}

find_disk() {
  DISK=$(compgen -G '/dev/nvme*n1') && (($(<"/sys/block/${DISK##*/}/size") > 0))
}

# Sets DISK. With ctrl_loss_tmo=0, no reconnection can hide a broken QP.
connect_disk() {
  local options=(transport=rdma "traddr=${ADDR[server]}" "host_traddr=${ADDR[client]}"
    "trsvcid=$NVME_SERVICE" "nqn=$NVME_NAME" nr_io_queues=2 queue_size=16 ctrl_loss_tmo=0)
  (IFS=, && echo "${options[*]}") >/dev/nvme-fabrics
  wait_until find_disk
}

has_no_controller() {
  ! compgen -G '/sys/class/nvme/nvme*' >/dev/null
}

# Undoes as much of the two above as was done.
remove_disk() {
  local control
  for control in /sys/class/nvme/nvme*/delete_controller; do
    if [[ -e $control ]]; then echo 1 >"$control"; fi
  done
  wait_until has_no_controller
  if [[ -d $NVME_PORT ]]; then
    rm -f "$NVME_PORT/subsystems/$NVME_NAME"
    rmdir "$NVME_PORT" "$NVME_SUBSYSTEM/namespaces/1" "$NVME_SUBSYSTEM"
  fi
}
