// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Creating an ibv_cq_ex, and the functions that it points to.
#pragma once

#include <infiniband/verbs.h>

namespace hnsx::provider {

// Gives null, and sets errno, on failure.
ibv_cq_ex* create_extended_cq(ibv_context* context, ibv_cq_init_attr_ex* attributes) noexcept;

}  // namespace hnsx::provider
