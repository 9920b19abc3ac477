#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# The kernel's side of the verbs, as NVMe over Fabrics uses them. Both ends post and poll in the
# kernel and name their buffers by the DMA key. The host registers an MR for each request, which
# the target invalidates with its reply.
. "$TOP/selftests/lib/system.sh"
. "$TOP/selftests/lib/contexts.sh"
. "$TOP/selftests/lib/nvme.sh"

readonly SEND_ONLY_WITH_INVALIDATE=0x17

remove_with_users() {
  local user
  for user in /sys/module/"$1"/holders/*; do
    if [[ -e $user ]]; then remove_with_users "${user##*/}"; fi
  done
  rmmod "$1"
}

# reload_ib_core [PARAMETER...]
reload_ib_core() {
  remove_topology
  remove_with_users ib_core
  modprobe ib_core "$@"
  load_hnsx
}

# write_and_read_back BLOCK_SIZE COUNT: the disk behind the target is the witness for writes.
write_and_read_back() {
  local bytes=$(($1 * $2)) transfer=(bs="$1" count="$2" status=none)
  # Counting up from a new number: no two blocks are alike, nor any like what the disk held.
  head -c $bytes <(seq -- $((++pattern * 10 ** 12)) inf) >"$SCRATCH/data"
  dd if="$SCRATCH/data" of="$DISK" oflag=direct "${transfer[@]}"
  dd if="$BACKING_DISK" iflag=direct "${transfer[@]}" | cmp - "$SCRATCH/data"
  dd if="$DISK" iflag=direct "${transfer[@]}" | cmp - "$SCRATCH/data"
}

moves_data() {
  local pattern=$((cases * 10))
  export_disk
  connect_disk
  # Written inside the command, through one MR, and in several requests at once.
  write_and_read_back 512 40
  write_and_read_back 36864 8
  write_and_read_back 2097152 1
  ! dmesg | grep -E 'nvme.*(failed|error|Bogus)' || fail "the kernel complained"
}

# has_mrs MODULE
has_mrs() {
  [[ $(rdma resource show mr) == *"[$1]"* ]]
}

moves_data_and_invalidates_remotely() {
  start server tcpdump -n -c 1 -i "${NETDEV[server]}" \
    "udp dst port 4791 and udp[8] = $SEND_ONLY_WITH_INVALIDATE"
  wait_until grep -q listening "$SCRATCH/server"
  moves_data
  wait "${PID[server]}"
}

# Before it registers an MR again, the target invalidates it with LOCAL_INV.
moves_data_through_target_mrs() {
  moves_data
  has_mrs nvmet_rdma || fail "the target has no MRs"
}

# Every profile of the kernel's has a count above 0.
has_a_moderated_cq() {
  local cqn
  for cqn in $(rdma resource show cq | grep -oP 'cqn \K\d+'); do
    read_context cq dev hnsx0 cqn "$cqn"
    (($(bits 431 416) == 0)) || return 0
  done
  return 1
}

reads_lead_to_moderation() {
  dd if="$DISK" iflag=direct of=/dev/null bs=512 count=500 status=none && has_a_moderated_cq
}

adapts_its_moderation() {
  rdma dev set hnsx0 adaptive-moderation on
  moves_data
  WAIT_LIMIT=60 wait_until reads_lead_to_moderation
}

load_nvme
own_address hnsx
# First, since the kernel keeps its CQs for the next user.
check_nvme "checked I/O, with adaptive moderation" adapts_its_moderation
own_address hnsx
check_nvme "checked I/O, local_copy on" moves_data
check_nvme "fio" passes_fio
local_copy off
check_nvme "checked I/O, local_copy off" moves_data
local_copy on
check_nvme "link deleted under I/O" survives_deletion server

veth_in_one_namespace
check_nvme "checked I/O, with SEND_WITH_INV" moves_data_and_invalidates_remotely
check_nvme "fio, with loss" passes_fio_with_loss
check_nvme "the target's link deleted under I/O" survives_deletion server
veth_in_one_namespace
check_nvme "the host's link deleted under I/O" survives_deletion client
unload_nvme

# The host now gives out the rkey of its DMA MR, for what is in one piece.
reload_ib_core force_mr=1
load_nvme register_always=0
own_address hnsx
check_nvme "checked I/O, with LOCAL_INV and a global rkey" moves_data_through_target_mrs
unload_nvme
reload_ib_core
