// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The memory of an on-demand region: pages come when the device faults or the user prefetches, and
// go when the kernel wants them.
#pragma once

#include "driver/memory/page_table.hpp"
#include "driver/memory/user_memory.hpp"
#include "driver/objects/device.hpp"

namespace hnsx::driver {

// A QP that waits for a page.
struct FaultedQp {
  u32 qpn;
  u16 token;

  // Any context.
  void answer(Bus& bus, hw::PageAnswer answer) const;
};

class PagedMemory : os::NonMovable {
 public:
  // Addresses are counted as range.iova is, here and below.
  struct Request {
    u64 address;
    u64 length;
    hnsx_fault_kind kind;
    std::optional<FaultedQp> qp = {};  // nothing for a prefetch
    Request* next = nullptr;
  };

  PagedMemory(Device& device, u32 key, const hnsx_user_range& range, Use use);
  // The device must have let go of the region, and nobody may still be able to find it.
  ~PagedMemory();

  // In the process whose memory it is.
  Errno open();
  const PageTable& table() const { return table_; }

  // Any context.
  void submit(os::Box<Request> request);

  // Keeps it from being destroyed.
  using Hold = Lease<PagedMemory, bool>;
  Hold hold();
  // In the caller's own task, for a range inside the region.
  Errno prefetch(Request request);

 private:
  friend Hold;

  // So that a fault that waits for a disk holds up no other.
  static constexpr u32 kWorkers = 4;

  struct Worker {
    explicit Worker(PagedMemory& of) : memory(of) {}
    void run() { memory.serve(*this); }

    PagedMemory& memory;
    bool is_busy = false;
    os::Work work{os::call<Worker, &Worker::run>, this};
  };

  static const hnsx_mirror_ops kMirrorOps;

  void release(bool /*unused*/) { holds_--; }
  os::Box<Request> next_request(Worker& worker, os::Box<Request> unfinished);
  void serve(Worker& worker);
  hw::PageAnswer resolve(const Request& fault);
  Errno prefetch_run(Request& request);
  Errno bring_in(u64 first, u64 end, hnsx_fault_kind kind);
  void unmap(u64 start, u64 end, bool may_sleep);

  // Pages are numbered from the region's first.
  u64 page_of(u64 address) const { return (address >> page_shift_) - (range_.iova >> page_shift_); }
  u64 end_of_run(const Request& request) const;
  u64 user_page_of(u64 address) const { return (address - user_start_) >> page_shift_; }

  Device& device_;
  const u32 key_;
  const hnsx_user_range range_;
  const Use use_;
  const u32 page_shift_ = log2_ceil(hnsx_system_page_size());
  const u64 user_start_ = range_.address >> page_shift_ << page_shift_;
  const u64 pages_ = page_of(range_.iova + range_.length - 1) + 1;
  PageTable table_{device_.bus, device_.counters};  // under the mirror's lock
  hnsx_mirror* mirror_ = nullptr;
  std::atomic<bool> is_closing_ = false;
  std::atomic<u32> holds_ = 0;

  os::SpinLock<PagedMemory> lock_{"hnsx page faults"};  // guards the queue, and is_busy
  util::Fifo<Request> queue_;
  std::array<Worker, kWorkers> workers_{Worker(*this), Worker(*this), Worker(*this), Worker(*this)};
};

}  // namespace hnsx::driver
