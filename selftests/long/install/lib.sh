# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# For a script that installs hnsx into the fresh system at $GUEST_ROOT, and then boots it.
#
# Compiling under emulation would take many times as long, so what installs runs in a chroot, where
# uname gives the guest's release. Modules are loaded in the guest alone.
set -euo pipefail
. "$(dirname "$0")/../../../scripts/common.sh"
. "$TOP/selftests/lib/outside.sh"

RELEASE=$(kernel_release "$KERNEL")

# inside COMMAND [ARGUMENT...]
inside() {
  as_root unshare --pid --fork --mount-proc --root="$GUEST_ROOT" env --ignore-environment \
    PATH=/usr/local/bin:/usr/sbin:/usr/bin DEBIAN_FRONTEND=noninteractive "$@" 2>&1
}

# put DIRECTORY FILE...
put() {
  as_root mkdir -p "$GUEST_ROOT/$1"
  as_root cp -a "${@:2}" "$GUEST_ROOT/$1"
}

apt_inside() {
  inside apt-get --quiet --yes --no-install-recommends -o DPkg::Path=/usr/local/bin:/usr/sbin:/usr/bin "$@"
}

# check_in_guest NAME ARGUMENT...: boots the system with those arguments for vm/run, and reports the
# guest's cases as this script's.
check_in_guest() {
  local line
  "$TOP/selftests/vm/run" "${@:2}" &>"$SCRATCH/guest" && case_status=0 || case_status=$?
  while IFS= read -r line; do
    case $line in
      'ok '*) report 0 "${line#* - }" ;;
      'not ok '*) report 1 "${line#* - }" ;;
      1..*) ;;
      *) echo "# ${line#\# }" ;;
    esac
  done <"$SCRATCH/guest"
  report "$case_status" "$1 ends well"
}

# Prints the oldest and the newest release.
known_rdma_core() {
  sed -n 's/.*kOldestRelease = \(.*\), kNewestRelease = \(.*\);/\1 \2/p' "$TOP/provider/abi/library.hpp"
}

# It is left enabled, for the removal to undo.
the_service_can_be_enabled() {
  apt_inside install systemd
  inside systemd-analyze verify hnsx@eth0.service
  inside ls /usr/lib/udev/rules.d/90-hnsx.rules
  inside systemctl enable hnsx@eth0
}

has_no_trace_of_hnsx() {
  expect_equal "what is left" "$(inside find /etc /usr /var/lib -name '*hnsx*')" ''
  ! inside grep -l hnsx /etc/ld.so.cache "/lib/modules/$RELEASE"/modules.{alias,dep} ||
    fail "those still name it"
}

# shellcheck disable=SC2016
printf '#!/bin/sh\n[ "$1" != -r ] || exec echo %s\nexec /usr/bin/uname "$@"\n' "$RELEASE" >"$SCRATCH/uname"
chmod +x "$SCRATCH/uname"
put usr/local/bin "$SCRATCH/uname"
put opt "$TOP"/selftests/{long/install/{guest-lib.sh,in-guest,set-up-boot,under-systemd},lib/{tap,programs,nvme}.sh}
