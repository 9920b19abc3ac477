#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# One case of each feature, for "make check". The other scripts cover each of them too.
. "$TOP/selftests/lib/system.sh"
. "$TOP/selftests/lib/contexts.sh"
. "$TOP/selftests/lib/nvme.sh"
. "$TOP/selftests/lib/storm.sh"
. "$TOP/selftests/lib/verbs.sh"

readonly TRANSFERS='DataPathTransfer.Random*'
SERVICES=$TRANSFERS:'DataPathAtomic.*:DataPathSrq.*:CommonDatagram.AReply*:CommonUnreliable.*'
SERVICES+=':HnsxXrcTransfer.*:HnsxMulticast.*:HnsxWindow.Grants*:HnsxWideAtomic.*'

own_address hnsx
check "the QP context has the stash bit" qp_context_has_stash
check_verbs "$TOPOLOGY" "$TRANSFERS:HnsxDca.*"
load_nvme
use_scsi_disk dif=1
check_nvme "type 1, local_copy on" passes_protected_fio 1
unload_nvme

two_namespaces
check "both ends connect at once" both_ends_connect_at_once
check_verbs "$TOPOLOGY, ipv4" "$SERVICES"
check "$TOPOLOGY: ibv_rc_pingpong -c -e" pingpong rc -s 16384 -e
check "$TOPOLOGY: ib_write_bw" perftest write_bw -s 65536 -n 200
use_ipv6
check "$TOPOLOGY: rping -V, ipv6" rping_pair 10 20000
use_ipv4
netem on
check_verbs "$TOPOLOGY, lossy" "$TRANSFERS"

rxe_and_hnsx
check_verbs "$TOPOLOGY" "$TRANSFERS"
swap_sides
check_verbs "$TOPOLOGY" "$TRANSFERS"

for revision in hip08 hip09; do
  imitate $revision
  two_namespaces
  check_verbs $revision "$TRANSFERS"
done
remove_topology
unload_hnsx
