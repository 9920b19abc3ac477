#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# "git clone", "make" and "make install" on a fresh system. The clone has only what is committed.
. "$(dirname "$0")/lib.sh"

# in_a_clone COMMANDS: which is removed afterwards.
in_a_clone() {
  inside sh -ec "trap 'rm -rf /root/hnsx' EXIT; git clone file:///srv/origin /root/hnsx; cd /root/hnsx; $1"
}

says_what_is_missing() {
  apt_inside install git make
  git clone --quiet --bare --no-hardlinks "$TOP" "$SCRATCH/origin"
  put srv "$SCRATCH/origin"
  inside chown -R root: /srv/origin
  expect_match "$(in_a_clone make)" "no kernel headers .* apt install linux-headers-"
  apt_inside install "linux-headers-$RELEASE"
  expect_match "$(in_a_clone make)" 'is missing; run: scripts/install-packages build'
}

uninstall_leaves_nothing() {
  in_a_clone 'make uninstall'
  has_no_trace_of_hnsx
}

check "without headers or tools, make says what to install" says_what_is_missing
check "make && make install" in_a_clone 'scripts/install-packages build; make && make install'
check_in_guest "the guest" /opt/in-guest /usr/share/doc/libhnsx/examples
check "make install brings hnsx@.service" the_service_can_be_enabled
check "make uninstall, from a new clone, leaves nothing" uninstall_leaves_nothing
print_plan
