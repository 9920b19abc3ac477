// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "driver/memory/dip_states.hpp"

#include "driver/common/try.hpp"
#include "os/memory.hpp"

namespace hnsx::driver {

Result<DipStates::Share> DipStates::join(const Gid& peer) {
  const os::MutexGuard guard(lock_);
  State* state = states_.front();
  while (state && state->peer != peer) state = states_.after(*state);
  if (!state) {
    auto made = os::make<State>();
    if (!made) return Errno::NoMemory;
    made->peer = peer;
    ASSIGN_OR_RETURN(made->number, qpns_.lease(hw::kAllQpBanks));
    ASSIGN_OR_RETURN(made->entry, scccs_.acquire(*made->number));
    state = made.release();
    states_.push_front(*state);
  }
  state->users++;
  return Share(*this, state);
}

void DipStates::release(State* state) {
  const os::MutexGuard guard(lock_);
  if (--state->users > 0) return;
  states_.remove(*state);
  os::Delete{}(state);
}

}  // namespace hnsx::driver
