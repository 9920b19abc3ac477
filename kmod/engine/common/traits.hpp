// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include "engine/common/limits.hpp"
#include "hw/qpc.hpp"

namespace hnsx::engine {

// What a WQE may ask for.
struct WqeLimits {
  u16 inline_bytes = kMaxInline;
  u8 sges = kMaxSges;
  bool any_opcode = true;  // also those that need an extension, and binds
};

// Behaviour in which cards differ from the engine. The defaults are the engine's own, and only the
// imitations in engine/testing change them.
struct Traits {
  WqeLimits wqes{};
  u32 log_srqs = kLogSrqs;
  u32 log_cq_depth = kLogCqDepth;
  u32 qpc_size = sizeof(hw::Qpc);
  bool wide_entries = true;        // EQEs have 64 bytes, and CQEs may
  bool atomic_commands = false;    // the driver posts commands under a spinlock
  bool checks_whole_sges = false;  // a receive's SGE must lie in its region, even if unused
  bool keeps_cqs_armed = false;    // for users whose doorbells cannot be read
  bool needs_read_tables = false;  // a QP without a TRRL is refused
  bool reports_shortage = true;    // a mailbox status of its own says that memory was short
};

}  // namespace hnsx::engine
