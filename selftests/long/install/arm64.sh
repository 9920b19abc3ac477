#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# hnsx-dkms for an arm64 kernel, whose headers DKMS is given along with a cross compiler.
. "$(dirname "$0")/lib.sh"

readonly ARM64=$DOWNLOADS/arm64/$KERNEL
GUEST_ARCH=arm64 "$TOP/scripts/fetch-kernel" "$KERNEL"
release=$(<"$ARM64/release")
deb=$(echo "$BUILD"/deb/hnsx-dkms_*.deb)
module=hnsx/$(dpkg-deb --field "$deb" Version)

# for_arm64 ACTION
for_arm64() {
  inside env CROSS_COMPILE=aarch64-linux-gnu- dkms "$1" "$module" -k "$release" -a aarch64 \
    --kernelsourcedir "/srv/usr/src/linux-headers-$release" --no-depmod
}

installed() {
  inside find "/lib/modules/$release" -name '*.ko' -printf '%f\n' | LC_ALL=C sort | xargs
}

depends_on_the_source() {
  expect_match "$(cd "$BUILD/deb/hnsx" && DEB_HOST_ARCH=arm64 dpkg-gencontrol -phnsx-dkms \
    -Pdebian/hnsx-dkms -Tdebian/hnsx-dkms.substvars -O)" '^Depends: .*linux-source-6.1 '
}

does_without_the_source() {
  put srv "$deb"
  put srv/usr "$ARM64/root/usr/src"
  put srv/usr/lib "$ARM64"/root/usr/lib/linux-kbuild-*
  inside mkdir "/lib/modules/$release"
  apt_inside install "/srv/${deb##*/}" g++-aarch64-linux-gnu libdw1 pahole
  expect_match "$(for_arm64 install)" "needs the kernel's source. Run 'apt install linux-source-$KERNEL="
  expect_equal "the modules" "$(installed)" 'hnsx.ko hnsx_soft.ko'
}

builds_the_pci_back_end() {
  local pci=/lib/modules/$release/updates/dkms/hnsx_pci.ko
  apt_inside install "linux-source-$KERNEL"
  for_arm64 unbuild
  for_arm64 install
  expect_equal "the modules" "$(installed)" 'hnsx.ko hnsx_pci.ko hnsx_soft.ko'
  expect_match "$(inside modinfo --field vermagic "$pci")" "^${release//+/.} .* aarch64"
  expect_match "$(inside modinfo --field depends "$pci")" '\bhnae3\b'
}

# The source goes first, and must not take the knowledge of hnsx_pci.ko with it.
removes_all_three() {
  apt_inside remove "linux-source-$KERNEL"
  apt_inside remove hnsx-dkms
  has_no_trace_of_hnsx
}

check "on arm64 the package depends on the kernel's source" depends_on_the_source
check "without that source, DKMS builds two modules and says what to install" does_without_the_source
check "with it, DKMS builds hnsx_pci too" builds_the_pci_back_end
check "apt remove takes all three" removes_all_three
print_plan
