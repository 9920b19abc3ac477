// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Notices that the frames for one peer form a standing queue inside this host.
//
// A TCP flow keeps only a few packets in its host's queue. A window that grew until that queue
// overflowed would leave it almost nothing.
#pragma once

#include <algorithm>
#include <atomic>
#include <optional>
#include <utility>

#include "hw/types.hpp"
#include "os/spinlock.hpp"

namespace hnsx::engine {

class HostQueueMonitor {
 public:
  // Bytes, by the kernel's count. With the queue to ourselves, a little more keeps the link busy.
  static constexpr u32 kHarmless = 8 << 10, kHarmlessAlone = 20 << 10;
  // In nanoseconds. The period outlasts the queue that a short stall of this host leaves.
  static constexpr u64 kPeriod = 50'000'000, kLongestDelay = 5'000'000;

  struct Load {
    u32 bytes;   // on the wire
    u32 memory;  // by the kernel's count
  };

  struct Period {
    Load sent;
    u32 least_queued;
  };

  // Before each burst, with bottom halves off. Gives a period that has just ended, if throughout it
  // the queue held more than is sent in kLongestDelay.
  std::optional<Period> observe(u32 queued, u64 now) {
    if (queued <= kHarmless) {
      if (is_watching()) since_.store(0, std::memory_order_relaxed);
      return {};
    }
    const os::SpinGuard guard(lock_);
    least_ = std::min(least_, queued);
    const u64 since = since_.load(std::memory_order_relaxed);
    if (since != 0 && now - since < kPeriod) return {};
    const Load sent{bytes_.exchange(0, std::memory_order_relaxed),
                    memory_.exchange(0, std::memory_order_relaxed)};
    const bool standing = since != 0 && least_ > sent.memory * kLongestDelay / (now - since);
    since_.store(now, std::memory_order_relaxed);
    const Period period{sent, std::exchange(least_, queued)};
    return standing ? std::optional(period) : std::nullopt;
  }

  bool is_watching() const { return since_.load(std::memory_order_relaxed) != 0; }
  void count_sent(const Load& load) {
    bytes_.fetch_add(load.bytes, std::memory_order_relaxed);
    memory_.fetch_add(load.memory, std::memory_order_relaxed);
  }

  // A bit for each transmit socket that may have frames for this peer.
  std::atomic<u64> sockets{0};

 private:
  os::SpinLock<HostQueueMonitor> lock_{
      "hnsx_soft host queue"};  // guards least_, and ends of periods
  std::atomic<u64> since_{0};   // 0: the queue is harmless
  u32 least_ = 0;
  std::atomic<u32> bytes_{0};
  std::atomic<u32> memory_{0};
};

}  // namespace hnsx::engine
