# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Chooses the allocations that /proc/PID/fail-nth counts: at first, all but the checkers' own.

readonly SLABS=/sys/kernel/debug/failslab PAGES=/sys/kernel/debug/fail_page_alloc
readonly COPIES=/sys/kernel/debug/fail_usercopy

# set_in FILE VALUE DIRECTORY...
set_in() {
  local directory
  for directory in "${@:3}"; do echo "$2" >"$directory/$1"; done
}

set_in verbose 0 $SLABS $PAGES $COPIES
set_in require-start 0 $SLABS $PAGES $COPIES
set_in require-end 0xffffffffffffffff $SLABS $PAGES $COPIES
set_in reject-end 0 $SLABS $PAGES $COPIES
set_in ignore-gfp-wait N $SLABS $PAGES
set_in ignore-gfp-highmem N $PAGES
set_in min-order 0 $PAGES
set_in cache-filter Y $SLABS
set_in failslab 1 /sys/kernel/slab/*
set_in failslab 0 /sys/kernel/slab/{kmemleak_object,debug_objects_cache}

# filter_stacks require|reject PATTERN [AMONG]: by the code from the first function whose line of
# kallsyms matches, to the end of the last. Only the modules' own count, unless AMONG says otherwise.
filter_stacks() {
  local start end
  read -r start end < <(grep -E " [tTwW] .*${3-\\[hnsx}" /proc/kallsyms | sort |
    awk -v pattern="$2" '{ if (inside) end = $1; inside = $0 ~ pattern }
      inside && !start { start = $1 } END { print start, inside ? $1 : end }')
  [[ $end ]] || fail "no function matches $2"
  set_in "$1-start" "0x$start" $SLABS $PAGES $COPIES
  set_in "$1-end" "0x$end" $SLABS $PAGES $COPIES
}

# with_failure N COMMAND [ARGUMENT...]
with_failure() {
  set_in times 1 $SLABS $PAGES $COPIES
  (echo "$1" >/proc/self/fail-nth && exec "${@:2}")
}

failure_struck() {
  (($(<$SLABS/times) + $(<$PAGES/times) + $(<$COPIES/times) < 3))
}
