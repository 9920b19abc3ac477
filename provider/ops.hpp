// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The C boundary: every function that libibverbs calls is in ops.cpp, and none lets an exception
// out.
#pragma once

#include "abi/libibverbs.hpp"

namespace hnsx::provider {

extern const libibverbs::DriverOps kDriverOps;

}  // namespace hnsx::provider
