// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A work queue as its CQ knows it, for when the device is lost and cannot flush it.
#pragma once

#include "util/list.hpp"

namespace hnsx::provider {

class Qp;

struct Source : util::Link<> {
  explicit Source(Qp& owner) : qp(owner) {}

  Qp& qp;
};

}  // namespace hnsx::provider
