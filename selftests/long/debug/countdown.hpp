// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The kernel's files that take a number n, and then fail the nth event of some kind.
#pragma once

#include "support/node.hpp"

namespace verbs {

enum class Fault : uint8_t {
  // Of this thread, in the kernel.
  Allocation,
  // Copies to and from the process count too, so an answer can be lost after the work is done.
  AllocationOrCopy,
  // Of the device's mailbox.
  Command,
};

std::ostream& operator<<(std::ostream& stream, Fault fault);

class Countdown {
 public:
  Countdown(Fault fault, const Node& node);
  Countdown(const Countdown&) = delete;
  Countdown& operator=(const Countdown&) = delete;
  ~Countdown();

  // 0 stops it.
  void set(int nth) const;
  // Not for commands.
  bool ran_out() const;

 private:
  int file_;
};

}  // namespace verbs
