#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# The packages of "make deb": what they declare, and their life on a fresh system.
. "$(dirname "$0")/lib.sh"

debs=("$BUILD"/deb/*.deb)

are_lintian_clean() {
  lintian --fail-on error,warning --no-override "$BUILD"/deb/*.changes
}

the_provider_takes_the_releases_that_it_knows() {
  local oldest newest depends
  read -r oldest newest < <(known_rdma_core)
  depends=$(dpkg-deb --field "$BUILD"/deb/libhnsx1_*.deb Depends)
  expect_match "$depends" "libibverbs1 \(>= $oldest~\)"
  expect_match "$depends" "libibverbs1 \(<< $((newest + 1))~\)"
}

every_export_has_a_version() {
  local exports
  exports=$(inside sh -c 'nm --dynamic --defined-only /usr/lib/*/libhnsx.so' | awk '$2 != "A" { print $3 }')
  expect_match "$exports" '^hnsxdv_open_device@@HNSX_1\.0$'
  ! grep -v '^hnsxdv_[a-z_]*@@HNSX_' <<<"$exports" || fail "those are not versioned direct verbs"
}

install_without_headers() {
  put srv "${debs[@]}"
  expect_match "$(apt_inside install "${debs[@]/#*\//\/srv\/}" pkg-config)" \
    "run 'apt install linux-headers-${RELEASE//+/.}'"
}

the_headers_bring_the_modules() {
  apt_inside install "linux-headers-$RELEASE"
  expect_match "$(inside dkms status)" "^hnsx/.*, ${RELEASE//+/.}, .*: installed$"
}

# 77 is how DKMS says that it has passed a kernel over, which fails no upgrade.
an_unsupported_kernel_is_passed_over() {
  local said status=0
  mkdir -p "$SCRATCH/build/include/generated"
  echo '#define UTS_RELEASE "5.10.0-9-amd64"' >"$SCRATCH/build/include/generated/utsrelease.h"
  put srv "$SCRATCH/build"
  said=$(inside dkms build "hnsx/$(dpkg-deb --field "${debs[0]}" Version)" -k 5.10.0-9-amd64 \
    --kernelsourcedir /srv/build) || status=$?
  expect_match "$said" 'hnsx needs Linux 6.1 or later, not 5.10.0-9-amd64. Install and boot'
  expect_equal "the status of dkms" $status 77
}

prepare_to_boot() {
  # shellcheck disable=SC2046
  apt_inside install $(packages_of booted)
  inside /opt/set-up-boot
}

removal_leaves_nothing() {
  inside rm -rf /usr/local/lib/systemd # what set-up-boot added
  apt_inside remove hnsx-dkms libhnsx1 libhnsx-dev
  has_no_trace_of_hnsx
}

check "the packages are lintian-clean" are_lintian_clean
check "the provider depends on a libibverbs that it knows" the_provider_takes_the_releases_that_it_knows
check "without headers, the packages install and say what to do" install_without_headers
check "once there are headers, DKMS builds and installs the modules" the_headers_bring_the_modules
check "every symbol that libhnsx exports has a version" every_export_has_a_version
check "an unsupported kernel is passed over, with advice" an_unsupported_kernel_is_passed_over
check_in_guest "the guest" /opt/in-guest /usr/share/doc/libhnsx-dev/examples
check "systemctl enables hnsx@ for the next boot" prepare_to_boot
check_in_guest "the guest with systemd" --systemd /opt/under-systemd "/srv/$(basename "$BUILD"/deb/hnsx-dkms_*.deb)"
check "apt remove leaves nothing" removal_leaves_nothing
print_plan
