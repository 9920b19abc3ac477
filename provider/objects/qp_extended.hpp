// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Creating a QP from extended attributes, for ibv_create_qp_ex and hnsxdv_create_qp.
#pragma once

#include "objects/qp.hpp"

namespace hnsx::provider {

// Gives null, and sets errno, on failure.
ibv_qp* create_extended_qp(ibv_context* context, ibv_qp_init_attr_ex& attributes,
                           Qp::Options options) noexcept;

}  // namespace hnsx::provider
