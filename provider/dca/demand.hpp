// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// How much memory the QPs of an automatic DCA pool could want from it.
#pragma once

#include <algorithm>
#include <set>

#include "hw/types.hpp"

namespace hnsx::provider {

class DcaDemand {
 public:
  // The sizes of one QP's parts, in bytes.
  struct Parts {
    u64 send;
    u64 receive;
  };

  void add(const Parts& parts) {
    sends_.insert(parts.send);
    send_bytes_ += parts.send;
    receive_bytes_ += parts.receive;
  }

  void remove(const Parts& parts) {
    sends_.erase(sends_.find(parts.send));
    send_bytes_ -= parts.send;
    receive_bytes_ -= parts.receive;
  }

  // Enough for every QP to receive, and for any one to send.
  u64 least() const { return receive_bytes_ + (sends_.empty() ? 0 : *sends_.rbegin()); }
  // Enough, too, for as many to send at once as fit in `budget` bytes.
  u64 with_sends_in(u64 budget) const {
    return std::max(least(), receive_bytes_ + std::min(send_bytes_, budget));
  }

 private:
  std::multiset<u64> sends_;
  u64 send_bytes_ = 0;
  u64 receive_bytes_ = 0;
};

}  // namespace hnsx::provider
