// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

namespace hnsx::os {

// The base of an object whose address others hold, and which therefore never moves.
class Pinned {
 public:
  Pinned(const Pinned&) = delete;
  Pinned& operator=(const Pinned&) = delete;

 protected:
  Pinned() = default;
  ~Pinned() = default;
};

}  // namespace hnsx::os
