#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# In a guest: the memory that DCA saves, and the time that it costs.
. "$(dirname "$0")/lib.sh"

# memory_row LABEL TYPE HNS_DCA COUNT: on a new device, which has no memory left over to use again.
memory_row() {
  own_address "$2"
  printf '%-12s %s\n' "$1" "$(HNS_DCA=$3 run_program qp-memory "$4")"
}

echo
memory_row 'hnsx, DCA' hnsx 1 10000
memory_row 'hnsx, DCA' hnsx 1 100000
memory_row hnsx hnsx 0 10000
memory_row rxe rxe 0 2000

own_address hnsx
echo
run_program dca-posting
