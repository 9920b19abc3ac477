# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# The engine's faults, from a script.

# faults_of SIDE: the directory of the files that inject them.
faults_of() {
  echo "/sys/kernel/debug/hnsx_soft/$(basename "$(realpath "/sys/class/infiniband/${DEV[$1]}/device")")"
}

# device_index SIDE: a reset brings the device back with its name, but another index.
device_index() {
  rdma dev show "${DEV[$1]}" | cut -d : -f 1
}

# is_new_device SIDE OLD_INDEX
is_new_device() {
  local index
  index=$(device_index "$1" 2>/dev/null) && [[ $index != "$2" ]] || return
  # Renaming waits until the core's clients, such as QP1's owner, have all seen the device.
  rdma dev set "${DEV[$1]}" name "${DEV[$1]}"
}
