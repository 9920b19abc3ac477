#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# usage: dca.sh [growth]
# In a guest: the memory that DCA saves, and the time that it costs; or how both grow.
. "$(dirname "$0")/lib.sh"

# memory_row LABEL TYPE HNS_DCA COUNT TRAFFIC: on a new device, which has no memory left over to use
# again.
memory_row() {
  own_address "$2"
  local row
  row=$(HNS_DCA=$3 run_program qp-memory "$4" "$5")
  printf '%-10s %-10s %s\n' "$1" "$5" "$row"
}

echo
if [[ ${1-} == growth ]]; then
  for count in 10000 100000 1000000; do memory_row 'hnsx, DCA' hnsx 1 $count one-way; done
  exit
fi
memory_row 'hnsx, DCA' hnsx 1 10000 both-ways
memory_row 'hnsx, DCA' hnsx 1 10000 reads
memory_row hnsx hnsx 0 10000 both-ways
memory_row rxe rxe 0 2000 both-ways

own_address hnsx
echo
run_program dca-posting
