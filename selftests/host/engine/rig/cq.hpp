// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include <optional>

#include "hw/cqc.hpp"
#include "queue/completion_ring.hpp"
#include "rig/mr.hpp"

namespace hnsx::test {

class Cq : os::NonMovable {
 public:
  Cq(Device& device, u32 depth, const Tweak<hw::Cqc>& tweak = {});
  ~Cq() { device_.mailbox(hw::MailboxOp::DestroyCqc, cqn); }

  bool empty() const { return ring_.peek() == nullptr; }
  std::optional<hw::Cqe> poll();
  void arm(bool solicited_only);

  const u32 cqn;

 private:
  Device& device_;
  Pages entries_;
  queue::CompletionRing<Pages::View> ring_;
  u32 record_ = 0;
};

}  // namespace hnsx::test
