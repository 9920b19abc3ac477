#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# usage: run-pair middleware.sh
# libfabric, UCX and Open MPI between two guests, told neither the device nor any tuning. All of
# them would fall back on TCP, so each case also counts the device's packets.
. "$TOP/selftests/lib/system.sh"
. "$TOP/selftests/lib/pair.sh"
. "$TOP/selftests/lib/verbs.sh"

readonly FABRIC_PORT=47592 UCX_PORT=13337 MPI=$TOP/selftests/guest/pair/mpi
export LAUNCH_PORT=9001

packets_so_far() {
  local counters=/sys/class/infiniband/roce0/ports/1/counters
  echo $(($(<$counters/port_xmit_packets) + $(<$counters/port_rcv_packets)))
}

# over_hnsx PACKETS COMMAND [ARGUMENT...]: at least so many packets pass, in and out together.
over_hnsx() {
  local before moved
  before=$(packets_so_far)
  "${@:2}"
  moved=$(($(packets_so_far) - before))
  echo "hnsx moved $moved packets"
  ((moved >= $1)) || fail "that is fewer than $1"
}

# on_demand COMMAND [ARGUMENT...]: UCX 1.13 registers its whole address space. Later ones do that
# only on mlx5, and take the second setting for explicit regions.
on_demand() {
  local before
  before=$(counter server odp_faults)
  UCX_IB_REG_METHODS=odp UCX_REG_NONBLOCK_MEM_TYPES=host "$@"
  (($(counter server odp_faults) > before)) || fail "no page was faulted"
}

# serve PORT COMMAND [ARGUMENT...]: until it ends. The other guest meets this one, then connects.
serve() {
  local listened=yes
  start server "${@:2}"
  # The other guest must be met even so, or the two would be out of step for the later cases.
  wait_until listens_on "$1" || listened=no
  meet
  await_own
  [[ $listened == yes ]] || fail "the server did not listen on port $1 in time"
}

call() {
  meet
  start server "$@"
  await_own
}

await_own() {
  local status=0
  wait "${PID[server]}" || status=$?
  tail -n 40 "$SCRATCH/server"
  ((status == 0)) || crashed_closing_its_implicit_region
}

# Once all is done, UCX 1.13 frees that region through a pointer of the wrong type, on any device.
crashed_closing_its_implicit_region() {
  [[ ${UCX_IB_REG_METHODS-} == odp && $(ucx_info -v) == *1.13* ]] &&
    grep -q '(uct_ib_md_close+' "$SCRATCH/server"
}

# benchmark PORT PROGRAM [OPTION...]: the first guest is the server.
benchmark() {
  if ((OWN == 1)); then serve "$@"; else call "${@:2}" 192.0.2.1; fi
}

# all_reduce [OPTION...]: the options are mpirun's.
all_reduce() {
  if ((OWN == 1)); then
    serve $LAUNCH_PORT busybox nc -l -p $LAUNCH_PORT -e /bin/sh
  else
    # Open MPI 5.0.7 starts nothing on a host that is given by its address.
    call mpirun --allow-run-as-root --host guest2,guest1 --mca plm_rsh_agent "$MPI/launch" \
      --leave-session-attached "$@" /usr/bin/python3 "$MPI/all_reduce.py"
    expect_equal "the number of ranks done" "$(grep -c 'has the right sums' "$SCRATCH/server")" 2
  fi
}

# check_ucx NAME COMMAND [ARGUMENT...]
check_ucx() {
  if [[ $ucx_modules == *:ib* ]]; then
    check "$@"
  else
    skip "$1" "this system's UCX is built without verbs"
  fi
}

trap print_plan EXIT
ucx_modules=$(ucx_info -b | grep uct_MODULES)
ucx_perftest=(ucx_perftest)
# One that is built with MPI expects mpirun to have started it, and any other refuses this option.
if [[ $(ldd "$(command -v ucx_perftest)") == *libmpi* ]]; then ucx_perftest+=(-P 0); fi
hostname "guest$OWN"
plug_in hnsx
NS[server]='' DEV[server]=roce0
meet

# Each ping-pong is ten rounds at each of four or six sizes.
for endpoint in msg dgram; do
  check "guest $OWN: fi_pingpong, verbs $endpoint" \
    over_hnsx 80 benchmark $FABRIC_PORT fi_pingpong -p verbs -e $endpoint -c
done
check "guest $OWN: fi_pingpong, rxm over verbs" \
  over_hnsx 80 benchmark $FABRIC_PORT fi_pingpong -p 'verbs;ofi_rxm' -e rdm -c

check_ucx "guest $OWN: ucx_perftest, tag_lat" \
  over_hnsx 200 benchmark $UCX_PORT "${ucx_perftest[@]}" -t tag_lat -w 10 -n 100
for test in tag_bw ucp_put_bw ucp_get; do
  check_ucx "guest $OWN: ucx_perftest, $test" \
    over_hnsx 320 benchmark $UCX_PORT "${ucx_perftest[@]}" -t $test -w 10 -n 20 -s 65536
done
check_ucx "guest $OWN: ucx_perftest, with on-demand paging" \
  on_demand over_hnsx 320 benchmark $UCX_PORT "${ucx_perftest[@]}" -t ucp_get -w 10 -n 20 -s 65536

# Debian's file of settings turns off every RDMA transport. Without it, Open MPI takes libfabric,
# since it gives UCX only devices named mlx*.
check "guest $OWN: MPI_Allreduce, with Open MPI's own defaults" \
  over_hnsx 256 all_reduce --mca mca_base_param_files /dev/null
check_ucx "guest $OWN: MPI_Allreduce, over UCX" \
  over_hnsx 256 all_reduce --mca pml ucx --mca pml_ucx_devices any

rdma link delete roce0
imitate hip09
rdma link add roce0 type hnsx netdev eth0
wait_until find_gid server "0000:0000:0000:0000:0000:ffff:c000:020$OWN"
meet
UCX_TLS=ud_v UCX_IB_GID_INDEX=${GID[server]} check_ucx "guest $OWN: UCX over UD and IPv4, on a hip09" \
  over_hnsx 200 benchmark $UCX_PORT "${ucx_perftest[@]}" -t tag_lat -w 10 -n 100
meet
