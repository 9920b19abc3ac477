// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Makes an engine look like a hip08 or a hip09 to its driver. It then has no extensions, and asks
// for what a card does, though it has no use for it: deeper tables, and memory for congestion
// control.
#pragma once

#include "engine/control/engine.hpp"
#include "engine/testing/register_watch.hpp"
#include "engine/testing/test_engine.h"

namespace hnsx::engine {

class ImitatedCard : os::NonMovable {
 public:
  static Traits traits_of(const hnsx_imitation& imitation);

  ImitatedCard(Engine& engine, const hnsx_imitation& imitation)
      : engine_(engine), hip08_(imitation.hip08), watch_(engine.state(), imitation.register_page) {}

  // Under the command lock. Gives nothing for a command that the engine answers as a card would.
  std::optional<hw::CommandStatus> execute(hw::Command command, std::span<hw::CommandBody> bodies);

 private:
  std::optional<hw::CommandStatus> execute_on_hip08(hw::Command command,
                                                    std::span<hw::CommandBody> bodies);
  hw::CommandStatus report_capabilities(std::span<hw::CommandBody> bodies) const;

  Engine& engine_;
  const bool hip08_;
  RegisterWatch watch_;
};

}  // namespace hnsx::engine
