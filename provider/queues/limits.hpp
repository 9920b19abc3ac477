// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What the device can do, as far as the provider's own checks need to know.
#pragma once

#include "hw/types.hpp"

namespace hnsx::provider {

struct Limits {
  u32 max_qp_wr;
  u32 max_sge;
  u32 max_inline;
  u32 max_cqe;
  u32 max_srq_wr;
  u32 max_srq_sge;
  bool trims_inline;         // a wish for more than max_inline is cut down, and not refused
  bool terminated_receives;  // see queue::ReceiveFormat
};

}  // namespace hnsx::provider
