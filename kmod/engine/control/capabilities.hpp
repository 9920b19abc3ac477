// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The engine's answers to the driver's questions about it.
#pragma once

#include "engine/control/answer.hpp"
#include "engine/engine.h"
#include "hw/capabilities.hpp"

namespace hnsx::engine {

struct Capabilities {
  Capabilities(const hnsx_engine_settings& settings, u32 ceq_count);

  // The flags lie in two of the bodies.
  void set_flags(u32 flags);

  hw::CapsA a;
  hw::CapsB b;
  hw::CapsC c;
  hw::CapsD d;
  hw::CapsE e;
};

// Fills in the answer to a query whose result never changes. Unknown for any other command.
hw::CommandStatus describe(const hnsx_engine_settings& settings, hw::Command command, u32 ceq_count,
                           std::span<hw::CommandBody> bodies);

}  // namespace hnsx::engine
