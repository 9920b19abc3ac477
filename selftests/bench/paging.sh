#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# In a guest: on-demand regions beside pinned ones, and a fault beside rxe's, which needs Linux 7.2.
. "$(dirname "$0")/lib.sh"

# measure own|veth TYPE
measure() {
  local figure column row
  build_path "$1" "$2"
  [[ $(ibv_devinfo -v -d "${DEV[client]}") == *ODP_SUPPORT* ]] || return 0
  run_program paging-cost >"$SCRATCH/figures" || [[ $2 == rxe ]] || exit
  while read -r figure column row; do
    if [[ $column == fault ]]; then
      record "$1 $row" "$2" "$figure"
    elif [[ $2 == hnsx ]]; then
      record "$1 $row" "$column" "$figure"
    fi
  done <"$SCRATCH/figures"
}

for ((round = 1; round <= ROUNDS; round++)); do
  echo "Round $round of $ROUNDS"
  for path in own veth; do
    for type in hnsx rxe; do measure $path $type; done
  done
done

print_table paged pinned
if [[ ${!figures[*]} == *,rxe* ]]; then print_table hnsx rxe; else print_table hnsx hnsx; fi
