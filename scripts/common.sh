# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# What every host-side script needs: where things are, and how to talk to the user.

TOP=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
BUILD=$(realpath -m "${BUILD:-$TOP/build}")
# Outside BUILD, so that every output directory shares one download.
DOWNLOADS=$TOP/build/kernels
# The kernels that guests boot, oldest first, and the Debian suites that have each.
KNOWN_KERNELS=(6.1 6.12 7.2 7.3)
declare -gA SUITES_WITH=([6.1]=bookworm [6.12]='bookworm trixie' [7.2]=forky [7.3]=trixie-backports)
: "${DEBIAN_SUITE:=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release 2>/dev/null)}"
# This system's own. The others are run through on-debian.
OWN_KERNELS=() DEFAULT_KERNEL=6.12
for series in "${KNOWN_KERNELS[@]}"; do
  [[ " ${SUITES_WITH[$series]} " != *" $DEBIAN_SUITE "* ]] || OWN_KERNELS+=("$series") DEFAULT_KERNEL=$series
done
unset series
DEBUG_KERNEL=$DEFAULT_KERNEL-debug
HNAE3_HEADER=drivers/net/ethernet/hisilicon/hns3/hnae3.h
JOBS=${JOBS:-$(nproc)}
# Debian keeps depmod and modprobe off an ordinary user's PATH.
PATH=$PATH:/usr/sbin:/sbin
export TOP BUILD DEBIAN_SUITE DOWNLOADS KERNELS_DIR DEFAULT_KERNEL HNAE3_HEADER JOBS USERLAND

step() {
  echo "==> $*" >&2
}

die() {
  echo "error: $*" >&2
  exit 2
}

# USERLAND holds the programs and libraries of a guest that cannot run the host's. On arm64,
# GUEST_PAGES=16k chooses Debian's kernel with that page size.
case ${GUEST_ARCH:=amd64} in
  amd64) KERNELS_DIR=$DOWNLOADS USERLAND='' ;;
  arm64)
    KERNELS_DIR=$DOWNLOADS/arm64${GUEST_PAGES:+-$GUEST_PAGES} USERLAND=$DOWNLOADS/arm64/userland
    export CROSS_COMPILE=aarch64-linux-gnu-
    ;;
  *) die "GUEST_ARCH='$GUEST_ARCH' is not one of: amd64 arm64" ;;
esac

check_kernel() {
  [[ $1 == "$DEBUG_KERNEL" && -e $KERNELS_DIR/$1/release ]] && return
  [[ $1 && ${SUITES_WITH[$1]-} ]] || die "KERNEL='$1' is not supported; choose one of: ${KNOWN_KERNELS[*]}"
  [[ ! $(suite_for "$1") ]] || die "this system has no Linux $1; it is in Debian's $(suite_for "$1")"
}

# suite_for SERIES: the Debian suite to run that kernel on, or nothing if it is this system's own.
suite_for() {
  [[ " ${OWN_KERNELS[*]} " == *" $1 "* ]] || echo "${SUITES_WITH[$1]##* }"
}

# kernel_release SERIES: the "uname -r" of a kernel that fetch-kernel has unpacked.
kernel_release() {
  cat "$KERNELS_DIR/$1/release"
}

# project_files GLOB...: the checkout's files that match, committed or not.
project_files() {
  local file
  git -C "$TOP" ls-files --cached --others --exclude-standard -- "$@" | while read -r file; do
    if [[ -f $TOP/$file ]]; then echo "$file"; fi
  done
}

# packages_of GROUP: one to a line.
packages_of() {
  sed -n "s/^$1  *//p" "$TOP/scripts/packages.txt" | tr -s ' ' '\n'
}

require_tools() {
  local tool
  for tool; do
    command -v "$tool" >/dev/null || die "$tool is missing; run: scripts/install-packages build"
  done
}

as_root() {
  if ((EUID != 0)); then
    command -v sudo >/dev/null || die "sudo is missing; run as root: $*"
    set -- sudo "$@"
  fi
  "$@"
}

# Stages of a test run at once, and "apt-get update" does not wait for its lock.
apt_get_as_root() {
  as_root flock --close /var/lib/apt env DEBIAN_FRONTEND=noninteractive \
    apt-get -q -o DPkg::Lock::Timeout=300 "$@" >&2
}
