#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# The provider, built for a newer rdma-core whose table of verbs is laid out differently.
. "$TOP/selftests/lib/system.sh"
. "$TOP/selftests/lib/verbs.sh"

readonly PREFIX=$TOP/build/kernels/rdma-core PROVIDER=$BUILD/newer-verbs/provider

if [[ ! -e $PROVIDER/libhnsx.so ]]; then
  skip "a newer rdma-core" "micromamba could not install one"
  exit
fi

own_address hnsx
name="libibverbs $(PKG_CONFIG_PATH=$PREFIX/lib/pkgconfig pkg-config --modversion libibverbs)"
# Debian's libibverbs must not be able to stand in.
rm /etc/libibverbs.d/hnsx.driver
export RDMAV_DRIVERS=$PROVIDER/libibverbs/libhnsx LD_LIBRARY_PATH=$PROVIDER:$PREFIX/lib

check "$name: ibv_rc_pingpong -c -e" pingpong rc -s 16384 -e
check "$name: rping -V" rping_pair 10 20000
check "$name: the example of DCA" "$PROVIDER/examples/dca" hnsx0 16
check_verbs "$name" "-*Limits.*:HnsxScale.*:*Churn*:*Thread*:$SPECIAL"
