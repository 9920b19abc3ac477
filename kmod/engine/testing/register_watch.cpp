// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "engine/testing/register_watch.hpp"

#include "engine/datapath/qp.hpp"
#include "hw/registers.hpp"

namespace hnsx::engine {
namespace {

// In nanoseconds.
constexpr u64 kBusyInterval = 200'000;
constexpr u64 kIdleInterval = 4'000'000;
constexpr u64 kIdleAfter = 100'000'000;

}  // namespace

RegisterWatch::RegisterWatch(DeviceState& device, const hnsx_imitation& imitation)
    : device_(device),
      doorbell_(static_cast<u64*>(imitation.register_page) + hw::kRegDoorbell / sizeof(u64)),
      dwqe_(static_cast<u64*>(imitation.dwqe_page)) {
  hnsx_timer_init(&timer_, os::call<RegisterWatch, &RegisterWatch::tick>, this);
  hnsx_timer_start(&timer_, hnsx_now() + kIdleInterval);
}

RegisterWatch::~RegisterWatch() { hnsx_timer_cancel(&timer_); }

void RegisterWatch::look_locked(u64 now) {
  lock_.assert_held();
  const auto take = [&](u64* word, u64& kept) {
    const u64 value = __atomic_exchange_n(word, 0, __ATOMIC_ACQUIRE);
    if (value == 0) return;
    kept = value;
    last_store_ = now;
    scanner_.schedule();
  };
  take(doorbell_, stores_.doorbell);
  for (size_t i = 0; i < std::size(stores_.dwqe); i++) take(dwqe_ + i, stores_.dwqe[i]);
}

hnsx_user_stores RegisterWatch::take_stores() {
  const os::IrqSpinGuard guard(lock_);
  look_locked(hnsx_now());
  return std::exchange(stores_, {});
}

void RegisterWatch::tick() {
  const u64 now = hnsx_now();
  const os::IrqSpinGuard guard(lock_);
  look_locked(now);
  hnsx_timer_start(&timer_, now + (now - last_store_ < kIdleAfter ? kBusyInterval : kIdleInterval));
}

void RegisterWatch::scan() {
  for (u32 qpn = 0; QueuePair* qp = device_.qps.find_from(qpn); qpn++) qp->look_for_work();
}

}  // namespace hnsx::engine
