#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# The distribution's RDMA programs, unmodified, between hnsx and hnsx.
. "$(dirname "$0")/lib.sh"
. "$(dirname "$0")/lib/stock_tools.sh"

in_each_topology check_stock_tools
