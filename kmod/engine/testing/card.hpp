// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Makes an engine look like a hip08 or a hip09 to its driver. It then has no extensions, reports a
// card's limits, and asks for what a card does, though it has no use for it.
#pragma once

#include "engine/control/engine.hpp"
#include "engine/testing/ecc_ram.hpp"
#include "engine/testing/register_watch.hpp"
#include "engine/testing/test_engine.h"

namespace hnsx::engine {

class ImitatedCard : os::NonMovable {
 public:
  ImitatedCard(Engine& engine, const hnsx_imitation& imitation);

  // Under the command lock. Gives nothing for a command that the engine answers as a card would.
  std::optional<hw::CommandStatus> execute(const hw::CommandHeader& header,
                                           std::span<hw::CommandBody> bodies);
  bool run_mailbox(const hw::MailboxPost& post, bool at_once);

  // As in struct hnsx_bus_ops.
  void write_dwqe(u32 qpn, std::span<const u64> words);

  RegisterWatch watch;
  EccRam ecc;

 private:
  std::optional<hw::CommandStatus> execute_on_hip08(hw::Command command,
                                                    std::span<hw::CommandBody> bodies);
  std::optional<hw::CommandStatus> execute_on_hip09(hw::Command command, bool reads,
                                                    std::span<hw::CommandBody> bodies);

  Engine& engine_;
  const hnsx_imitation imitation_;
  std::array<hw::CommandBody, hw::kCongestionAlgorithms> congestion_parameters_{};
};

}  // namespace hnsx::engine
