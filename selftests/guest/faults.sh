#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# A reset, a failed command and one that is never answered, as users and the kernel see them.
. "$TOP/selftests/lib/system.sh"
. "$TOP/selftests/lib/verbs.sh"

# The connection manager's queue pair has to come back too.
connects_again() {
  use_ipv4
  rping_pair 3 1000
}

for model in nothing hip08 hip09; do
  imitate $model
  two_namespaces
  RDMAV_ALLOW_DISASSOC_DESTROY=1 check_verbs "imitating $model" 'Faults.*'
  IN_ORDER=1 check "imitating $model: rping after the resets" connects_again
done
imitate nothing
