#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# The SCSI RDMA Protocol over rdma_cm, with the stock kernel's initiator and target.
. "$TOP/selftests/lib/system.sh"
. "$TOP/selftests/lib/scsi.sh"

readonly PORT=5555 TARGET_GUID=0000000000000001

# first_gid SIDE: as 32 digits.
first_gid() {
  tr -d : <"/sys/class/infiniband/${DEV[$1]}/ports/1/gids/0"
}

# Sets DISK. The target is named by its first GID, and the initiator by the low half of its own.
connect() {
  local group acl
  group=$LIO/srpt/0x$(first_gid server)/tpgt_1
  acl=$group/acls/0x0000000000000000$(first_gid client | cut -c 17-)
  make_store
  mkdir -p "$group/lun/lun_0" "$acl/lun_0"
  ln -s "$STORE" "$group/lun/lun_0/"
  ln -s "$group/lun/lun_0" "$acl/lun_0/"
  echo 1 >"$group/enable"
  echo "id_ext=$TARGET_GUID,ioc_guid=$TARGET_GUID,src=${ADDR[client]},dest=${ADDR[server]}:$PORT" \
    >"/sys/class/infiniband_srp/srp-${DEV[client]}-1/add_target"
  wait_until find_scsi_target
}

# connects_and_moves_data packets|copies
connects_and_moves_data() {
  connect
  moves_data "$1"
}

# check_srp NAME COMMAND [ARGUMENT...]
check_srp() {
  local control
  check "$TOPOLOGY: SRP, $1" "${@:2}"
  for control in /sys/class/srp_remote_ports/*/delete; do
    if [[ -e $control ]]; then echo 1 >"$control"; fi
  done
  wait_until has_no_scsi_target
  remove_from_configfs "$LIO"/srpt/0x*/tpgt_1/{acls/*{/lun_0/lun_0,/lun_0,},lun/lun_0{/disk,},} \
    "$LIO"/srpt/0x*
  remove_store
}

load_scsi_target
modprobe ib_srp
modprobe ib_srpt srpt_service_guid=0x$TARGET_GUID
mkdir -p "$LIO/srpt"
echo $PORT >"$LIO/srpt/discovery_auth/rdma_cm_port"

own_address hnsx
check_srp "local_copy on" connects_and_moves_data copies
veth_in_one_namespace
check_srp "between two devices" connects_and_moves_data packets

rmdir "$LIO/srpt"
rmmod ib_srp ib_srpt
