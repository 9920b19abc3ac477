// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A QP's attributes, between the application's structure and the kernel's.
#pragma once

#include "uverbs.hpp"

namespace hnsx::provider {

// Reads only what `mask` selects: the rest may be uninitialised.
void to_kernel(const ibv_qp_attr& from, u32 mask, ib_uverbs_modify_qp& to);

// Leaves out the capacities, which the provider knows best.
ibv_qp_attr from_kernel(const ib_uverbs_query_qp_resp& from);

}  // namespace hnsx::provider
