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

RegisterWatch::RegisterWatch(DeviceState& device, void* register_page)
    : device_(device), doorbell_(static_cast<u64*>(register_page)[hw::kRegDoorbell / sizeof(u64)]) {
  hnsx_timer_init(&timer_, os::call<RegisterWatch, &RegisterWatch::tick>, this);
  hnsx_timer_start(&timer_, hnsx_now() + kIdleInterval);
}

RegisterWatch::~RegisterWatch() { hnsx_timer_cancel(&timer_); }

void RegisterWatch::tick() {
  const u64 now = hnsx_now();
  if (__atomic_exchange_n(&doorbell_, 0, __ATOMIC_ACQUIRE) != 0) {
    last_store_ = now;
    scanner_.schedule();
  }
  hnsx_timer_start(&timer_, now + (now - last_store_ < kIdleAfter ? kBusyInterval : kIdleInterval));
}

void RegisterWatch::scan() {
  for (u32 qpn = 0; QueuePair* qp = device_.qps.find_from(qpn); qpn++) qp->look_for_work();
}

}  // namespace hnsx::engine
