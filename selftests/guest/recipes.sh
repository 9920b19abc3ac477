#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Runs the recipes of docs/networks.md, as they stand there.
. "$TOP/selftests/lib/system.sh"
. "$TOP/selftests/lib/verbs.sh"
. "$TOP/selftests/lib/stacks.sh"

# recipe HEADING: the indented lines under it.
recipe() {
  sed -n "/^### $1/,/^#/s/^    //p" "$TOP/docs/networks.md" | grep .
}

one_machine() {
  remove_topology
  recipe 'One machine' | bash -e
  describe_side server hnsx '' 1
  describe_side client hnsx '' 1
  use_ipv4
  rping_pair 2 5000
  ip link delete roce0
}

# Each side lets in only the answers to what it has sent, as most hosts do.
two_machines() {
  local side
  stacked
  for side in server client; do
    on $side nft -f - <<<'table inet filter { chain input {
      type filter hook input priority 0; policy drop; ct state established accept; }; }'
    recipe 'Two machines' | sed "s/hnsx0/${DEV[$side]}/; s/eth0/${NETDEV[$side]}/" | on $side bash -e
  done
  use_ipv4
  rping_pair 2 5000
}

# The host has a link on eth0, and the server is a pod on it.
host_with_a_server() {
  own_address hnsx
  ip address flush eth0
  add_namespace server
  NS[server]=server ADDR[server]=192.0.2.100
  ip link add pod link eth0 netns server up type macvlan mode bridge
  on server ip address add "${ADDR[server]}/24" dev pod
}

# pings_the_server COMMAND...: which runs its arguments in a container.
pings_the_server() {
  start server rping -s -a "${ADDR[server]}" -V -C 2
  await_server listens_on_rdma_cm
  "$@" rping -c -a "${ADDR[server]}" -V -v -C 2 &>"$SCRATCH/client" ||
    rping_lost_its_exit_race client $? || { show_output && false; }
  expect_equal "the number of pings" "$(count_pings <"$SCRATCH/client")" 2
}

# The guest has no systemd, and no image but its own programs.
podman() {
  local arguments=("$@") root=$SCRATCH/root
  if [[ $1 == run ]]; then
    mkdir -p "$root"
    cp -P /bin /lib /lib64 "$root"
    arguments=(run --rm --volume={/usr:/usr,/etc/libibverbs.d:/etc/libibverbs.d,"$BUILD:$BUILD"}
      --ulimit nofile=1024 --ulimit nproc=1024 "${@:2:$# - 2}" --rootfs "$root" "${IN_CONTAINER[@]}")
  fi
  command podman --cgroup-manager cgroupfs --events-backend none --storage-driver vfs \
    --root "$SCRATCH/storage" "${arguments[@]}"
}

in_podman() {
  local IN_CONTAINER=("$@")
  eval "$(recipe 'Podman')"
}

a_container() {
  host_with_a_server
  mountpoint --quiet /sys/fs/cgroup || mount -t cgroup2 cgroup /sys/fs/cgroup
  pings_the_server in_podman
}

# Multus hands the configuration to this plugin.
a_kubernetes_pod() {
  host_with_a_server
  add_namespace pod
  recipe 'Kubernetes' | sed -n "/^  config: /,\$p" | tail -n +2 |
    CNI_COMMAND=ADD CNI_CONTAINERID=pod CNI_NETNS=/run/netns/pod CNI_IFNAME=net1 \
      CNI_PATH=/usr/lib/cni /usr/lib/cni/macvlan
  pings_the_server ip netns exec pod
}

check "one machine" one_machine
check "two machines with firewalls" two_machines
check "a Podman container" a_container
check "the network of a Kubernetes pod" a_kubernetes_pod
