# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Shows that a consumer's data went through the RDMA device, and not over TCP or a loopback.
. "$TOP/selftests/lib/verbs.sh"

readonly LARGEST_PAYLOAD=4096

# in_packets BYTES COMMAND [ARGUMENT...]: the command must move that much in each direction.
in_packets() {
  local side packets least=$(($1 / LARGEST_PAYLOAD))
  local -A before
  [[ ${DEV[server]} != "${DEV[client]}" ]] || least=$((2 * least))
  for side in $(distinct_sides); do before[$side]=$(counter "$side" rx_packets); done
  "${@:2}"
  for side in $(distinct_sides); do
    packets=$(($(counter "$side" rx_packets) - before[$side]))
    ((packets >= least)) || fail "${DEV[$side]} received $packets packets; the data needs $least"
  done
}

# in_local_copies COUNT COMMAND [ARGUMENT...]: the command must make at least that many.
in_local_copies() {
  local before copies
  before=$(counter server local_copies)
  "${@:2}"
  copies=$(($(counter server local_copies) - before))
  ((copies >= $1)) || fail "${DEV[server]} made $copies local copies; the data needs $1"
}
