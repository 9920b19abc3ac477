// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The functions that an ibv_qp_ex points to.
#pragma once

#include <infiniband/verbs.h>

#include "objects/batch.hpp"

namespace hnsx::provider {

void install_batch_ops(ibv_qp_ex& qp);

Batch& batch_of(ibv_qp_ex* qp);
// Adds an atomic with no operands yet.
ibv_send_wr& add_atomic(ibv_qp_ex* qp, ibv_wr_opcode opcode, u32 rkey, u64 address);

}  // namespace hnsx::provider
