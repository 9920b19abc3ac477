// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The controls of a simulated kernel, which provides kmod/os/*.h on one thread and one clock.
// Breaking a rule of those headers aborts.
#pragma once

#include <functional>
#include <string_view>

#include "hw/types.hpp"

namespace hnsx::sim {

inline constexpr u64 kMicrosecond = 1000;
inline constexpr u64 kMillisecond = 1000 * kMicrosecond;
inline constexpr u64 kSecond = 1000 * kMillisecond;

void require(bool holds, const char* rule);
void require_may_sleep();

// Runs `event` with bottom halves off. Events that are due together make one batch.
void after(u64 delay, std::function<void()> event, const void* owner = nullptr);
void cancel_events_of(const void* owner);

// False if `limit` nanoseconds pass first.
bool run_until(const std::function<bool()>& done, u64 limit = 10 * kSecond);
void run_for(u64 duration);

// Empty for nothing.
void after_each_tasklet(std::function<void()> observer);
void at_each_lock(std::function<void(const void* lock, std::string_view name)> observer);

// They get a CPU only in this call, which another task may want. Events go on meanwhile. False if
// no thread had been woken.
bool run_spare_threads(bool cpu_is_wanted = false);

// Is asked about each allocation from now on; empty for none to fail.
void fail_allocations(std::function<bool()> should_fail);
bool allocation_fails();
size_t live_allocations();
// How many there have been that may not sleep.
size_t atomic_allocations();

}  // namespace hnsx::sim
