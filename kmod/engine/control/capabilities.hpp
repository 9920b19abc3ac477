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

  // The hw::Capability bits that the engine shares with every card.
  static constexpr u32 kCommonFlags = hw::bits_of(
      hw::Capability::RoceV2, hw::Capability::CqRecordDoorbell, hw::Capability::QpRecordDoorbell,
      hw::Capability::Srq, hw::Capability::FastRegistration, hw::Capability::Atomic,
      hw::Capability::SrqRecordDoorbell, hw::Capability::Reregistration, hw::Capability::Windows);

  hw::CapsA a;
  hw::CapsB b;
  hw::CapsC c;
  hw::CapsD d;
  hw::CapsE e;
};

hw::HardwareVersion hardware_version();
hw::ResourcesA resources_a(u32 ceq_count);
// But for the size of the GID table, whose field depends on the kind of function.
hw::ResourcesB resources_b();

// Fills in the answer to a query whose result never changes. Unknown for any other command.
hw::CommandStatus describe(const hnsx_engine_settings& settings, hw::Command command, u32 ceq_count,
                           std::span<hw::CommandBody> bodies);

}  // namespace hnsx::engine
