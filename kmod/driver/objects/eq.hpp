// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// One event queue, and the interrupt that drains it.
#pragma once

#include "driver/fw/caps.hpp"
#include "driver/fw/mailbox.hpp"
#include "driver/memory/ring_memory.hpp"
#include "os/spinlock.hpp"

namespace hnsx::driver {

class Eq : os::NonMovable {
 public:
  enum class Kind : u8 { Completion, Async };
  // `entry` is a hw::Ceqe or a hw::Aeqe. Interrupts are off.
  using Handler = void (*)(void* arg, const void* entry);

  Eq(Bus& bus, Kind kind, u32 eqn, const EqCaps& caps, Handler handler, void* arg)
      : bus_(bus), kind_(kind), eqn_(eqn), caps_(caps), handler_(handler), arg_(arg) {}
  ~Eq();

  Errno start(DmaPool& pool, Mailbox& mailbox);

  // Waits for the call of the handler that is under way, if there is one.
  void synchronize() { const os::IrqSpinGuard guard(lock_); }
  // Runs `act` as if it were the handler.
  template <class Act>
  auto as_handler(Act act) {
    const os::IrqSpinGuard guard(lock_);
    return act();
  }

 private:
  void drain();
  void acknowledge();
  void set_enabled(bool enabled);

  Bus& bus_;
  const Kind kind_;
  const u32 eqn_;
  const EqCaps& caps_;
  const Handler handler_;
  void* const arg_;
  os::SpinLock<Eq> lock_{"hnsx event queue"};  // held around each call of the handler
  u32 tail_ = 0;                               // the interrupt's alone

  RingBuffer ring_;
  Mailbox::Installed context_;
  Interrupt interrupt_;
};

}  // namespace hnsx::driver
