// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// One software device: its registers and interrupts, in front of its parts.
#pragma once

#include "engine/control/command_processor.hpp"
#include "engine/datapath/slot_set.hpp"
#include "hw/doorbell.hpp"

namespace hnsx::engine {

class Engine : os::NonMovable {
 public:
  Engine(hnsx_port* port, const hnsx_engine_settings& settings, const Traits& traits)
      : state_(port, settings, traits) {}
  ~Engine();

  bool start() { return state_.start() && poller_.start(); }

  u32 read32(u32 offset) { return commands_.read(offset); }
  void write32(u32 offset, u32 value);
  void write64(u32 offset, u64 value);

  void wait_for_copies(u32 key);

  u32 vectors() const;
  Errno request_irq(u32 vector, EventQueue::Interrupt interrupt);
  void free_irq(u32 vector);

  DeviceState& state() { return state_; }
  Contexts& contexts() { return contexts_; }
  CommandProcessor& commands() { return commands_; }
  Poller& poller() { return poller_; }

 private:
  EventQueue* queue_of(u32 vector);
  void ring(const hw::Doorbell& doorbell);
  void ring(const hw::EqDoorbell& doorbell);
  void ring(const hw::PageDoorbell& doorbell);

  DeviceState state_;
  Contexts contexts_{state_};
  CommandProcessor commands_{state_, contexts_};
  Poller poller_{state_.scheduler};
};

}  // namespace hnsx::engine

struct hnsx_engine : hnsx::engine::Engine {
  using Engine::Engine;
};
