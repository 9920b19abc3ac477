#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# In an arm64 guest: traffic through the engine, and hnsx_pci.ko among the kernel's own modules.
. "$TOP/selftests/lib/system.sh"
. "$TOP/selftests/lib/verbs.sh"

readonly MAINLINE=hns_roce_hw_v2

loads_beside_the_nic_driver() {
  local _
  modprobe --all hns3 hclge hclgevf
  # The second time shows that the first gave hnae3's one place back.
  for _ in 1 2; do
    load_module "$MODULES/hnsx_pci.ko"
    ls /sys/module/{hnae3,hnsx}/holders/hnsx_pci
    rmmod hnsx_pci
  done
}

refuses_beside_mainline() {
  modprobe $MAINLINE
  ! insmod "$MODULES/hnsx_pci.ko" || fail "it loaded"
  expect_match "$(dmesg)" "hnsx_pci: hnae3 takes only one RoCE driver; unload $MAINLINE before"
  rmmod $MAINLINE
  # hnae3 says this of a client whose place has been taken from it.
  [[ $(dmesg) != *'does not exist'* ]] || fail "the refusal unregistered $MAINLINE"
}

keeps_mainline_out() {
  load_module "$MODULES/hnsx_pci.ko"
  ! modprobe $MAINLINE || fail "it loaded"
  expect_match "$(dmesg)" "unload hnsx_pci before loading $MAINLINE"
  rmmod hnsx_pci
  modprobe $MAINLINE
  rmmod $MAINLINE
}

PAGE_KIB=$(awk '/^KernelPageSize:/ { print $2; exit }' /proc/self/smaps)

# With the free pages on the CPUs' own lists.
free_kib() {
  awk -v kib="$PAGE_KIB" '/^MemFree:/ { sum += $2 } /count:/ { sum += $2 * kib }
    END { print sum }' /proc/meminfo /proc/zoneinfo
}

# print_memory NAME: what a new device takes, and 1,000 QPs on one.
print_memory() {
  local before
  own_address hnsx
  ip link add spare type dummy
  before=$(free_kib)
  rdma link add spare0 type hnsx netdev spare
  echo "# $1, pages of $PAGE_KIB KiB: a device takes $((before - $(free_kib))) KiB"
  rdma link delete spare0
  ip link delete spare
  own_address hnsx
  "$BUILD/tests/selftests/bench/qp-memory" 1000 both-ways --local=hnsx0 --remote=hnsx0 |
    sed "s/^ */# $1: /"
}

check "the guest is arm64" expect_equal machine "$(uname -m)" aarch64
check "hnsx_pci loads and unloads beside hnae3" loads_beside_the_nic_driver
check "hnsx_pci refuses to load beside $MAINLINE" refuses_beside_mainline
check "$MAINLINE loads only once hnsx_pci is gone" keeps_mainline_out

two_namespaces
check "$TOPOLOGY: ibv_rc_pingpong -c" pingpong rc -s 16384
check "$TOPOLOGY: ibv_ud_pingpong -c -e" pingpong ud -s 4096 -e
check "$TOPOLOGY: rping -V" rping_pair 10 20000
check_verbs "$TOPOLOGY" 'DataPath*:HnsxWideAtomic.*'

unload_hnsx
load_module "$MODULES/hnsx.ko"
load_module "$MODULES/hnsx_soft.ko" bus_addresses=1
for revision in hip08 hip09; do
  imitate $revision
  two_namespaces
  check "as a $revision: ibv_rc_pingpong -c" pingpong rc -s 16384
  check "as a $revision: rping -V" rping_pair 3 20000
done
check_verbs "as a hip09" 'DataPathTransfer.*:Hip09Inline.*'
print_memory hip09
imitate nothing
print_memory engine
