// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// One software hip08 or hip09: its registers and interrupts, in front of its parts.
#pragma once

#include "engine/control/capabilities.hpp"
#include "engine/control/command_queue.hpp"
#include "engine/control/register_watch.hpp"
#include "engine/datapath/slot_set.hpp"
#include "hw/doorbell.hpp"

namespace hnsx::engine {

class Device : os::NonMovable {
 public:
  Device(hnsx_port* port, const hnsx_engine_model& model) : state_(port, model) {
    if (imitates_silicon(model)) watch_.emplace(state_);
  }
  ~Device();

  bool start() { return state_.scheduler.start() && poller_.start(); }

  u32 read32(u32 offset) { return commands_.read(offset); }
  void write32(u32 offset, u32 value);
  void write64(u32 offset, u64 value);

  u32 vectors() const;
  Errno request_irq(u32 vector, EventQueue::Interrupt interrupt);
  void free_irq(u32 vector);

  DeviceState& state() { return state_; }
  CommandQueue& commands() { return commands_; }
  Poller& poller() { return poller_; }

 private:
  EventQueue* queue_of(u32 vector);
  void ring(const hw::Doorbell& doorbell);
  void ring(const hw::EqDoorbell& doorbell);

  DeviceState state_;
  Contexts contexts_{state_};
  CommandQueue commands_{state_, contexts_};
  Poller poller_;
  std::optional<RegisterWatch> watch_;
};

}  // namespace hnsx::engine
