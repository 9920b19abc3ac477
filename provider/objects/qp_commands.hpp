// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The kernel's commands on a QP of any type. They return 0 or a positive errno.
#pragma once

#include "objects/context.hpp"

namespace hnsx::provider {

// Begins the creation of `qp`, which has its context and type. The answers go to it and to `sizes`.
Method creation_of(ibv_qp& qp, ib_uverbs_qp_cap& sizes);

// Reads only what `mask` selects: the rest may be uninitialised. With a path, the port may choose
// another service level, which replaces the one that is asked for in `service_level`.
int modify_in_kernel(const ibv_qp& qp, const ibv_qp_attr& attributes, int mask,
                     u8* service_level = nullptr);
// Leaves out the capacities, which the provider knows best.
int query_in_kernel(const ibv_qp& qp, ibv_qp_attr& attributes, int mask);
// `events` is how many were reported for it.
int destroy_in_kernel(const ibv_qp& qp, u32& events);

int attach_to_group(const ibv_qp& qp, const ibv_gid& gid, u16 lid);
int detach_from_group(const ibv_qp& qp, const ibv_gid& gid, u16 lid);

}  // namespace hnsx::provider
