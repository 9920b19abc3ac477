// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// An owning handle on a resource from a pool, which it returns when it is destroyed.
#pragma once

#include <memory>

#include "hw/types.hpp"

namespace hnsx::driver {

// Calls lender.release(key), once. A lease that was default-constructed or moved from is empty.
template <class Lender, class Key = u32>
class Lease {
 public:
  Lease() = default;
  Lease(Lender& lender, Key key) : lender_(&lender, Release{key}) {}

  explicit operator bool() const { return lender_ != nullptr; }
  const Key& operator*() const { return lender_.get_deleter().key; }
  const Key* operator->() const { return &**this; }

  // Leaves it to the caller to return the resource.
  void abandon() { static_cast<void>(lender_.release()); }

 private:
  struct Release {
    void operator()(Lender* lender) const { lender->release(key); }
    Key key;
  };

  std::unique_ptr<Lender, Release> lender_;
};

}  // namespace hnsx::driver
