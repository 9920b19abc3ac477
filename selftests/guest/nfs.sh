#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# NFS over RDMA, with the stock kernel's server and client.
. "$TOP/selftests/lib/system.sh"
. "$TOP/selftests/lib/verbs.sh"

readonly NFSD=/proc/fs/nfsd PORT=20049 FOREVER=2147483647 SHORTEST_GRACE=10
readonly EXPORTED=$SCRATCH/exported MOUNTED=$SCRATCH/mounted

# Tells the kernel what mountd would, so that the host needs no NFS daemons installed.
export_directory() {
  local root_with_any_port=$((0x2000 | 0x400 | 0x2))
  echo "nfsd ${ADDR[client]} $FOREVER client" >/proc/net/rpc/auth.unix.ip/channel
  echo "client $EXPORTED $FOREVER $root_with_any_port 65534 65534 0" >/proc/net/rpc/nfsd.export/channel
  printf '%s\n' "client 1 \\x00000000 $FOREVER $EXPORTED" >/proc/net/rpc/nfsd.fh/channel
}

start_server() {
  modprobe --all nfsd nfsv4 rpcrdma
  mount -t nfsd nfsd $NFSD
  mount --mkdir -t tmpfs exported "$EXPORTED"
  echo '-3 +4' >$NFSD/versions
  echo $SHORTEST_GRACE | tee $NFSD/nfsv4leasetime >$NFSD/nfsv4gracetime
  echo "rdma $PORT" >$NFSD/portlist
  echo 2 >$NFSD/threads
  export_directory
  wait_until grep -q Y $NFSD/v4_end_grace
}

stop_server() {
  umount --quiet "$MOUNTED" || true
  echo 0 >$NFSD/threads
  umount $NFSD
}

moves_data() {
  local size
  start_server
  mount --mkdir --internal-only -t nfs4 "${ADDR[server]}:/" "$MOUNTED" \
    -o "vers=4.2,proto=rdma,port=$PORT,addr=${ADDR[server]},clientaddr=${ADDR[client]}"
  # Inside the call, and in chunks.
  for size in 100 3000000; do
    head -c $size /dev/urandom >"$SCRATCH/data"
    dd if="$SCRATCH/data" of="$MOUNTED/file" bs=1M oflag=direct status=none
    cmp "$SCRATCH/data" "$EXPORTED/file"
    dd if="$MOUNTED/file" bs=1M iflag=direct status=none | cmp - "$SCRATCH/data"
  done
  counted server local_copies
}

own_address hnsx
check "$TOPOLOGY: files are written and read back" moves_data
stop_server
