# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# How much memory the kernel holds, with nothing of ours loaded.

# Slabs stay partly filled, so the kernel never comes back to quite the same figure.
readonly TOLERANCE_KIB=1024

pinned_pages() {
  awk '/^nr_foll_pin_acquired/ { pins += $2 } /^nr_foll_pin_released/ { pins -= $2 }
    END { print pins }' /proc/vmstat
}

# What is neither free, nor a process's, nor a cache of files.
kernel_kib() {
  echo 3 >/proc/sys/vm/drop_caches
  echo 1 | tee /sys/kernel/slab/*/shrink >/proc/sys/vm/stat_refresh
  awk '/^MemTotal:/ { kib += $2 } /^(MemFree|Buffers|Cached|AnonPages):/ { kib -= $2 }
    /^ +count:/ { kib -= 4 * $2 } END { print kib }' /proc/meminfo /proc/zoneinfo
}

# is_back_at KIB
is_back_at() {
  local now
  now=$(kernel_kib)
  echo "# the kernel holds $now KiB, and held $1 KiB after the first round" >"$SCRATCH/memory"
  ((now <= $1 + TOLERANCE_KIB))
}
