#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Each verbs test once, and a sample on each other path that data takes through the kernel. The
# system tests repeat them all on every path, which the debug kernel would take hours over.
. "$TOP/selftests/lib/system.sh"
. "$TOP/selftests/lib/verbs.sh"

# One of each kind of message and queue.
readonly SAMPLE='DataPathTransfer.Random*:DataPathAtomic.*:DataPathSrq.*:HnsxXrcTransfer.*'
readonly UNRELIABLE='CommonDatagram.AReply*:CommonUnreliable.*'
# hostile.sh has the first; the others make objects by the thousand.
readonly LEFT_OUT='FaultsOf*:HnsxScale.*:HnsxMulticastLimits.*'
# 2 GiB, which as packets would take a quarter of an hour.
readonly LONGEST=HnsxLimits.MessageSize

two_namespaces
check_verbs "$TOPOLOGY" "-$SPECIAL:$LEFT_OUT:$LONGEST:*Loopback.*"
use_ipv6
check_verbs "$TOPOLOGY, ipv6" "DataPathTransfer.Random*:$UNRELIABLE:HnsxMulticast.*"
use_vlan
check "$TOPOLOGY, vlan: rping -V" rping_pair 3 20000
use_ipv4
netem on
check_verbs "$TOPOLOGY, lossy" "$SAMPLE"

own_address hnsx
check_verbs "$TOPOLOGY, local_copy on" "$SAMPLE:$UNRELIABLE:$LONGEST:*Loopback.*:HnsxDca*"
local_copy off
check_verbs "$TOPOLOGY, local_copy off" "DataPathTransfer.Random*:$UNRELIABLE"

remove_topology
unload_hnsx
load_module "$MODULES/hnsx.ko"
load_module "$MODULES/hnsx_soft.ko" bus_addresses=1
for revision in hip08 hip09; do
  imitate $revision
  own_address hnsx
  check_verbs "$revision" 'DataPathTransfer.Random*:DataPathSrq.*:HnsxRereg.TheRangeMoves'
  check "$revision: rping -V" rping_pair 3 20000
done
remove_topology
unload_hnsx
