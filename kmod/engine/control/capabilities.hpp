// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The engine's answers to the driver's questions about it.
#pragma once

#include <span>

#include "engine/engine.h"
#include "hw/command.hpp"

namespace hnsx::engine {

// Without its extensions the engine is there to be tested against. It then asks for what silicon
// does, though it has no use for it: deeper tables, and memory for congestion control.
inline bool imitates_silicon(const hnsx_engine_model& model) {
  return model.register_page != nullptr;
}

// Whether that model has the command at all.
bool knows(const hnsx_engine_model& model, hw::Command command);

// Fills in the answer to a query whose result never changes. Unknown for any other command.
hw::CommandStatus describe(const hnsx_engine_model& model, hw::Command command, u32 ceq_count,
                           std::span<hw::CommandBody> bodies);

}  // namespace hnsx::engine
