#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# usage: installing.sh SERIES
# What "make install" does with the cross-built tree.
set -euo pipefail
. "$(dirname "$0")/../../../scripts/common.sh"
. "$TOP/selftests/lib/outside.sh"

kernel=$KERNELS_DIR/$1
updates=$SCRATCH/root/lib/modules/$(kernel_release "$1")/updates

run_make() {
  make -C "$TOP" "$1" KDIR="$kernel/headers" KSRC="$kernel/source" DESTDIR="$SCRATCH/root"
}

installs_the_pci_back_end() {
  run_make install
  expect_equal "the modules" "$(cd "$updates" && echo *)" 'hnsx.ko hnsx_pci.ko hnsx_soft.ko'
  expect_match "$(modinfo --field depends "$updates/hnsx_pci.ko")" '\bhnae3\b'
  ls "$SCRATCH"/root/usr/lib/aarch64-linux-gnu/libibverbs/libhnsx-rdmav*.so
}

uninstalls_it() {
  run_make uninstall
  expect_equal "what is left" "$(find "$SCRATCH/root" ! -type d)" ''
}

export LC_ALL=C
check "make install includes hnsx_pci.ko" installs_the_pci_back_end
check "make uninstall removes it" uninstalls_it
print_plan
