#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# In a guest: fio over NVMe-oF on hnsx, rxe and TCP, and what protection information costs.
. "$(dirname "$0")/lib.sh"
. "$TOP/selftests/lib/nvme.sh"

# measure PATH COLUMN
measure() {
  local work fields
  export_disk
  connect_disk
  for work in read:6 write:47; do
    IFS=';' read -ra fields < <(fio --name=bench --filename="$DISK" --direct=1 --ioengine=libaio \
      --iodepth=8 --rw="rand${work%:*}" --bs=64k --time_based --runtime=2 --thread --minimal)
    record "$1 64 KiB ${work%:*}s, MiB/s" "$2" "$(awk "BEGIN { print ${fields[${work#*:}]} / 1024 }")"
  done
  remove_disk
}

load_nvme
modprobe --all nvmet-tcp nvme-tcp
for ((round = 1; round <= ROUNDS; round++)); do
  for path in own veth; do
    for type in hnsx rxe; do
      build_path $path $type
      measure $path $type
    done
  done
  two_namespaces
  TRANSPORT=tcp measure veth TCP
done
print_table hnsx rxe
print_table hnsx TCP

# The same disk in both columns. Without PI on the wire, the target's block layer makes the tuples.
use_scsi_disk dif=1
for path in own veth; do
  build_path $path hnsx
  for ((round = 1; round <= ROUNDS; round++)); do
    PI=1 measure $path PI
    PI=0 measure $path 'no PI'
  done
done
print_table PI 'no PI'
unload_nvme
