#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# The packages of "make rpm". Debian's rpm and DKMS stand in for those of an RPM system, so the
# scriptlets run, but no dependency is resolved.
. "$(dirname "$0")/lib.sh"

"$TOP/scripts/build-rpms" 2>"$SCRATCH/log" >&2 || die "make rpm failed: $(<"$SCRATCH/log")"
rpms=("$BUILD"/rpm/RPMS/*/*.rpm)

pass_rpmlint() {
  rpmlint --strict --rpmlintrc "$TOP/rpm/hnsx.rpmlintrc" "${rpms[@]}" "$BUILD"/rpm/SRPMS/*.rpm
}

the_provider_takes_the_releases_that_it_knows() {
  local oldest newest
  read -r oldest newest < <(known_rdma_core)
  expect_match "$(rpm --query --requires --package "$BUILD"/rpm/RPMS/*/libhnsx-[0-9]*.rpm)" \
    "^\(libibverbs.* >= $oldest with libibverbs.* < $((newest + 1))\)$"
}

bring_the_modules() {
  put srv "${rpms[@]}"
  apt_inside install dkms g++ rpm "linux-headers-$RELEASE"
  inside rpm --define '_install_script_path /usr/local/bin:/usr/sbin:/usr/bin' --install --nodeps \
    "${rpms[@]/#*\//\/srv\/}"
  expect_match "$(inside dkms status)" "^hnsx/.*, ${RELEASE//+/.}, .*: installed$"
}

removal_leaves_nothing() {
  inside rpm --erase hnsx-dkms hnsx-utils libhnsx libhnsx-devel
  has_no_trace_of_hnsx
}

check "the RPMs pass rpmlint" pass_rpmlint
check "the provider's RPM requires a libibverbs that it knows" the_provider_takes_the_releases_that_it_knows
check "installing the RPMs builds and installs the modules" bring_the_modules
check "the RPMs bring hnsx@.service" the_service_can_be_enabled
check "rpm --erase leaves nothing" removal_leaves_nothing
print_plan
