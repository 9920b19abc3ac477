#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# usage: run-pair nvme_rxe.sh
# NVMe over Fabrics between hnsx and rxe, each guest being the target of the other. It takes two
# guests, since the NVMe modules work only in the initial namespace, where rxe holds the UDP port.
. "$TOP/selftests/lib/system.sh"
. "$TOP/selftests/lib/nvme.sh"
. "$TOP/selftests/lib/pair.sh"

readonly TYPES=('' hnsx rxe)

uses_the_others_disk() {
  ADDR=([client]=192.0.2.$OWN [server]=192.0.2.$OTHER)
  connect_disk
  fio_verify
  disconnect_disk
}

trap print_plan EXIT
plug_in "${TYPES[OWN]}"
load_nvme
ADDR[server]=192.0.2.$OWN
export_disk

meet
check "fio from ${TYPES[OWN]} to ${TYPES[OTHER]}" uses_the_others_disk
meet
