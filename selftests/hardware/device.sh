# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash disable=SC2034
# Whether a device is ready to be tested, and what it has.

# find_address PORT_DIRECTORY: sets GID_INDEX and ADDRESS to its first RoCEv2 GID for IPv4.
find_address() {
  local gid byte='([0-9a-f]{2})'
  for ((GID_INDEX = 0; ; GID_INDEX++)); do
    read -r gid 2>/dev/null <"$1/gids/$GID_INDEX" || return
    [[ $gid =~ ^(0000:){5}ffff:$byte$byte:$byte$byte$ ]] || continue
    [[ $(<"$1/gid_attrs/types/$GID_INDEX") == *v2 ]] || continue
    local bytes=("${BASH_REMATCH[@]:2}")
    printf -v ADDRESS %d.%d.%d.%d "${bytes[@]/#/0x}"
    return
  done
}

# examine_device NAME: also sets HAS, to the needs of needs.txt that the device meets.
examine_device() {
  local port=/sys/class/infiniband/$1/ports/1 info
  [[ $1 != */* && -d $port ]] || die "no RDMA device '$1'; 'rdma link' lists them"
  [[ -e $port/hw_counters/mad_backlog ]] || die "$1 is not driven by hnsx; see docs/hardware.md"
  info=$(ibv_devinfo -v -d "$1") || die "libibverbs cannot open $1; has 'make install' been run?"
  [[ $(<"$port/state") == *ACTIVE ]] || die "the link of $1 is down"
  [[ $info =~ active_mtu:[[:space:]]+4096 ]] || die "raise the MTU of the interface of $1 to 4200"
  find_address "$port" || die "give the interface of $1 an IPv4 address"

  HAS=()
  # The engine announces its counters with its other extensions.
  if [[ -e $port/hw_counters/local_copies ]]; then HAS+=(extensions arming); else HAS+=(card); fi
  if [[ $(realpath "$port/../../device/subsystem") == */pci ]]; then HAS+=(arming); fi
  if [[ $(HNS_DCA=1 ibv_devinfo -d "$1" 2>&1) != *'has no DCA'* ]]; then HAS+=(dca); fi
  if [[ $info =~ hw_ver:[[:space:]]+0x130 ]]; then HAS+=(hip09); fi
  if [[ $info =~ [[:space:]]XRC[[:space:]] ]]; then HAS+=(xrc); fi
}

# unmet_needs: the pattern and the reason of each line of needs.txt that the device does not meet.
unmet_needs() {
  local need rest
  while read -r need rest; do
    if [[ $need == [a-z]* && " ${HAS[*]} " != *" $need "* ]]; then echo "$rest"; fi
  done <"$TOP/selftests/hardware/needs.txt"
}
