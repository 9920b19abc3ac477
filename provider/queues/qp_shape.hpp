// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The sizes of a QP's rings, from what the application asks for.
#pragma once

#include <infiniband/verbs.h>

#include "hw/qp_layout.hpp"
#include "queues/limits.hpp"

namespace hnsx::provider {

struct QpShape {
  // Throws EOPNOTSUPP for a type, and EINVAL for a size, that the device does not have.
  QpShape(const ibv_qp_init_attr& wanted, const Limits& limits);

  hw::Service service;
  hw::QpLayout layout{};
  ibv_qp_cap granted{};  // all that the rings have room for, within the device's limits
};

}  // namespace hnsx::provider
