// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// An address handle. The device keeps nothing of it: each UD WQE carries the whole address.
#pragma once

#include <infiniband/verbs.h>

#include "queue/address_vector.hpp"

namespace hnsx::provider {

class Ah : public ibv_ah {
 public:
  Ah(ibv_pd* domain, const ibv_ah_attr& path);
  int destroy();

  const queue::AddressVector& address() const { return address_; }

 private:
  queue::AddressVector address_;
};

}  // namespace hnsx::provider
