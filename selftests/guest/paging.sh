#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# The verbs tests again, on memory that is paged on demand or belongs to a dma-buf.
. "$TOP/selftests/lib/system.sh"
. "$TOP/selftests/lib/verbs.sh"

readonly ANY_LINK='DataPath*:HnsxOrdering.*:HnsxXrcTransfer.*:CommonAtomicWrite.*:Hnsx*Contend*'
readonly LOSSLESS="*Datagram.*:*Unreliable.*:HnsxWideAtomic.*:$ANY_LINK"

# on_memory KIND FILTER [OPTION]
on_memory() {
  local VERBS_OPTIONS=(--memory="$1" "${@:3}")
  check_verbs "$name, $1${3:+ and disturbed}" "$2"
}

# kernel_counted NAME...: of /proc/vmstat.
kernel_counted() {
  local name
  for name; do grep -q "^$name [1-9]" /proc/vmstat || fail "$name is 0"; done
}

pages_came_and_went() {
  counted server odp_faults odp_invalidations
  counted client odp_faults odp_invalidations
  never_counted server odp_fault_errors odp_pages odp_table_bytes
  kernel_counted pswpout pswpin
  [[ ! -d /sys/devices/system/node/node1 ]] || kernel_counted pgmigrate_success
}

make_disks() {
  modprobe brd rd_nr=2 rd_size=65536
  busybox mkswap /dev/ram0
  busybox swapon /dev/ram0
  busybox mke2fs /dev/ram1
  mkdir "$SCRATCH/disk"
  mount -t ext2 /dev/ram1 "$SCRATCH/disk"
}

remove_disks() {
  umount "$SCRATCH/disk"
  busybox swapoff /dev/ram0
  rmmod brd
}

perftest_faults() {
  local before
  before=$(counter server odp_faults)
  perftest write_bw -s 65536 -n 200 --odp
  (($(counter server odp_faults) > before)) || fail "no page was faulted"
}

check_dmabuf() {
  if [[ ! -e /dev/udmabuf ]]; then
    skip "$name, dmabuf" "this kernel has no udmabuf"
    return
  fi
  check_verbs "$name" 'Dmabuf.*'
  on_memory dmabuf "$LOSSLESS"
}

make_disks >/dev/null

own_address hnsx
name="$TOPOLOGY, local_copy on"
on_memory private "$LOSSLESS"
IN_ORDER=1 check "$name: pages were faulted" counted server odp_faults local_copies
HNS_DCA=1 on_memory implicit "$LOSSLESS" --disturb
TMPDIR=$SCRATCH/disk check_verbs "$name" 'OnDisk.*'
HNS_DCA=1 check_dmabuf

two_namespaces
name=$TOPOLOGY
on_memory shared "$LOSSLESS" --disturb
IN_ORDER=1 check "$name: pages came and went" pages_came_and_went
TMPDIR=$SCRATCH/disk check_verbs "$name" 'OnDisk.*'
if on_every_path; then check_dmabuf; fi
check "$name: ib_write_bw --odp" perftest_faults

two_namespaces
netem on
name="$TOPOLOGY, lossy"
on_memory implicit "$ANY_LINK" --disturb
if on_every_path; then on_memory shared "$ANY_LINK" --disturb; fi
IN_ORDER=1 check "$name: pages came and went" pages_came_and_went
IN_ORDER=1 check "$name: packets were sent again" counted client retransmissions

remove_disks
