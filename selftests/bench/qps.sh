#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# In a guest: a thousand busy QPs over veth, and ten thousand idle ones.
. "$(dirname "$0")/lib.sh"

build_path veth hnsx
echo
run_program many-qps
echo "ACK timeouts: $(counter client ack_timeouts)"
