// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "driver/objects/eq.hpp"

#include "driver/contexts/contexts.hpp"
#include "hw/ownership.hpp"
#include "os/softirq.hpp"

namespace hnsx::driver {

Eq::~Eq() {
  if (interrupt_ && bus_.is_running()) set_enabled(false);
}

Errno Eq::start(DmaPool& pool, Mailbox& mailbox) {
  using enum hw::MailboxOp;
  const bool async = kind_ == Kind::Async;
  RETURN_IF_FAILED(ring_.allocate(pool, {run_of(u64{caps_.depth} * caps_.entry_size, caps_.hops)}));
  ASSIGN_OR_RETURN(
      context_, mailbox.install(async ? CreateAeqc : CreateCeqc, async ? DestroyAeqc : DestroyCeqc,
                                eqn_, eq_context(eqn_, caps_, ring_.placement())));
  ASSIGN_OR_RETURN(interrupt_,
                   bus_.request_interrupt(async ? hw::kAeqVector : hw::kFirstCeqVector + eqn_,
                                          os::call<Eq, &Eq::drain>, this));
  set_enabled(true);
  return Errno::Ok;
}

void Eq::set_enabled(bool enabled) {
  bus_.write32(hw::kRegEventEnable + eqn_ * sizeof(u32), enabled ? 1 : 0);
}

// Only a new entry raises an interrupt, so none may be left. The device cannot add more than a lap.
void Eq::drain() {
  for (;; tail_++) {
    const void* entry = ring_.view().at(size_t{tail_ & (caps_.depth - 1)} * caps_.entry_size);
    // Both kinds of entry have their owner bit in the same place.
    if (!hw::is_published(*static_cast<const hw::Ceqe*>(entry), hw::CEQE_OWNER, tail_, caps_.depth))
      break;
    const os::IrqSpinGuard guard(lock_);
    handler_(arg_, entry);
  }
  acknowledge();
}

void Eq::acknowledge() {
  using enum hw::EqDoorbellCommand;
  hw::EqDoorbell doorbell{};
  if (kind_ == Kind::Async) {
    hr_reg_write(doorbell, hw::EQ_DB_CMD, Aeq);
  } else {
    hr_reg_write(doorbell, hw::EQ_DB_CMD, Ceq);
    hr_reg_write(doorbell, hw::EQ_DB_TAG, eqn_);
  }
  hr_reg_write(doorbell, hw::EQ_DB_CI, tail_);
  hw::consume_barrier();
  bus_.write64(hw::kRegEqDoorbell, std::bit_cast<u64>(doorbell));
}

}  // namespace hnsx::driver
