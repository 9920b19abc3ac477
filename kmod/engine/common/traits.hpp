// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include "hw/qpc.hpp"

namespace hnsx::engine {

// Behaviour in which cards differ from the engine. The defaults are the engine's own, and only the
// imitations in engine/testing change them.
struct Traits {
  u32 qpc_size = sizeof(hw::Qpc);
  bool wide_entries = true;        // EQEs have 64 bytes, and CQEs may
  bool atomic_commands = false;    // the driver posts commands under a spinlock
  bool checks_whole_sges = false;  // a receive's SGE must lie in its region, even if unused
  bool keeps_cqs_armed = false;    // for users whose doorbells cannot be read
  bool reports_shortage = true;    // a mailbox status of its own says that memory was short
};

}  // namespace hnsx::engine
