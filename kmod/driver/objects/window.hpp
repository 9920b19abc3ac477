// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A memory window. Users bind it through their send queues, so the driver only provides the entry.
#pragma once

#include "driver/contexts/contexts.hpp"
#include "driver/objects/mpt_entry.hpp"
#include "driver/objects/pd.hpp"

struct hnsx_window {};

namespace hnsx::driver {

class Window : public hnsx_window, os::NonMovable {
 public:
  explicit Window(const Pd& pd) : pd_(pd), entry_(pd.device()) {}

  Errno create(bool type_2) {
    RETURN_IF_FAILED(entry_.reserve());
    return entry_.install(window_context(pd_.device().caps(), key(), pd_.number(), type_2));
  }

  u32 key() const { return entry_.key(); }

 private:
  const Pd& pd_;
  MptEntry entry_;
};

}  // namespace hnsx::driver
