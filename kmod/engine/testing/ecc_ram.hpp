// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The RAM in which a hip09 keeps the roots of its tables, and the flipping of a bit in it. It
// models one root of each table: the GMV's first, and of the others the one that was written last.
#pragma once

#include <optional>

#include "engine/queues/event_queue.hpp"
#include "hw/ecc.hpp"
#include "hw/gmv.hpp"

namespace hnsx::engine {

// Under the command lock, but for connect().
class EccRam : os::NonMovable {
 public:
  void connect(EventQueue::Interrupt interrupt);

  // False if that table has no root.
  bool flip(hw::EccTable table);
  // Until the root is written again, with the address that it had.
  bool has_error() const { return flipped_.has_value(); }
  hw::EccError report() const;

  // Each sees every command of its kind. The first gives a result if it has answered it.
  std::optional<bool> see(const hw::MailboxPost& post);
  void see(hw::GmvPage& page, bool reads);

 private:
  struct Root {
    u32 tag;
    u64 address;  // 0: none
  };

  void write(hw::EccTable table, Root root);
  u64 read(hw::EccTable table, u32 tag) const;
  void raise();

  std::array<Root, hw::kRootAccess.size()> roots_{};
  std::optional<hw::EccTable> flipped_;
  os::SpinLock<EccRam> lock_{"hnsx_soft ECC"};  // guards interrupt_
  EventQueue::Interrupt interrupt_{};
  os::Tasklet tasklet_{os::call<EccRam, &EccRam::raise>, this};
};

}  // namespace hnsx::engine
