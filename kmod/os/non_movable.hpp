// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

namespace hnsx::os {

// The base of an object whose address others hold, and which therefore never moves.
class NonMovable {
 public:
  NonMovable(const NonMovable&) = delete;
  NonMovable& operator=(const NonMovable&) = delete;

 protected:
  NonMovable() = default;
  ~NonMovable() = default;
};

}  // namespace hnsx::os
