#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# After "make install", "rdma link add" alone loads the modules and libibverbs finds the provider.
. "$TOP/selftests/lib/system.sh"

# The build that users get, without HNSX_TESTING.
readonly INSTALLED=$BUILD/installed
modules=/lib/modules/$(uname -r)
stock_modules=$(readlink "$modules")

# A writable /lib/modules with only what is needed, as depmod on all of it would take minutes.
shrink_module_directory() {
  local needs
  needs=$(modinfo --field depends "$MODULES"/hnsx{,_soft}.ko | tr , '\n' | grep -v hnsx)
  mkdir -p "$SCRATCH/modules/kernel"
  # shellcheck disable=SC2086
  modprobe --show-depends --all dummy $needs | awk '$1 == "insmod" { print $2 }' | sort -u |
    xargs cp -t "$SCRATCH/modules/kernel"
  cp "$stock_modules"/modules.{order,builtin,builtin.modinfo} "$SCRATCH/modules"
  ln -s "$TOP/build/kernels/$KERNEL/headers" "$SCRATCH/modules/build"
  ln -sfn "$SCRATCH/modules" "$modules"
}

# The host has built everything already.
run_make() {
  make -C "$TOP" --assume-old=all --assume-old=provider BUILD="$INSTALLED" "$@"
}

stays_inside_destdir() {
  run_make install DESTDIR="$SCRATCH/staged root"
  ls "$SCRATCH/staged root"/{"$modules"/updates/hnsx{,_soft}.ko,etc/libibverbs.d/hnsx.driver}
  ls "$SCRATCH/staged root"/usr/lib/*/libibverbs/libhnsx-rdmav*.so
  ls "$SCRATCH/staged root"/usr/{lib/{systemd/system/hnsx@.service,udev/rules.d/90-hnsx.rules},libexec/hnsx/service}
  [[ ! -e $modules/modules.dep ]] || fail "depmod ran"
  run_make uninstall DESTDIR="$SCRATCH/staged root"
  expect_equal "what is left" "$(find "$SCRATCH/staged root" ! -type d)" ''
}

works_once_installed() {
  run_make install
  own_address hnsx
  pingpong rc
}

has_nothing_for_tests() {
  expect_equal "the parameters" "$(cd /sys/module/hnsx_soft/parameters && echo *)" 'local_copy log_objects'
  [[ ! -e /sys/kernel/debug/hnsx_soft ]] || fail "faults can be injected"
}

# The link from the provider's name to libhnsx makes them one library, which knows its devices.
example_runs_once_installed() {
  expect_match "$(pkg-config --libs libhnsx)" '-lhnsx -libverbs'
  ls /usr/include/infiniband/hnsxdv.h /usr/share/man/man3/hnsxdv_{open_device,create_qp}.3
  LD_LIBRARY_PATH=$(pkg-config --variable=libdir libhnsx) "$BUILD/provider/examples/dca" hnsx0 16
}

is_gone_once_uninstalled() {
  remove_topology
  unload_hnsx
  run_make uninstall
  [[ ! -e /etc/libibverbs.d/hnsx.driver ]] || fail "the provider is still configured"
  ip link add eth0 type dummy
  ! rdma link add hnsx0 type hnsx netdev eth0 || fail "the modules still load"
}

IN_ORDER=1
unload_hnsx
rm /etc/libibverbs.d/hnsx.driver
unset LD_LIBRARY_PATH
shrink_module_directory
check "make install and uninstall stay inside DESTDIR" stays_inside_destdir
check "after make install, rdma link add loads the modules" works_once_installed
check "what is installed neither injects faults nor imitates a card" has_nothing_for_tests
check "after make install, a program can use libhnsx" example_runs_once_installed
check "make uninstall removes the modules and the provider" is_gone_once_uninstalled
ln -sfn "$stock_modules" "$modules"
