// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The memory of a queue, the kernel's or a user's: its buffer, and its doorbell record.
#pragma once

#include "driver/common/try.hpp"
#include "driver/memory/shared_pages.hpp"
#include "os/vector.hpp"
#include "queue/buffer.hpp"

namespace hnsx::driver {

// Queues are mapped in device pages, whatever the system's are.
constexpr MttRun run_of(u64 bytes, u32 hops) {
  return {static_cast<u32>(div_round_up(bytes, hw::kPageSize)), hops};
}

class RingBuffer : os::NonMovable {
 public:
  Errno allocate(DmaPool& pool, const MttShape& shape);
  Errno pin(ib_device* device, DmaPool& pool, const MttShape& shape, u64 address, Use use);

  // For a buffer whose pages come and go.
  Mtt& mtt() { return mtt_; }
  Placement placement(u32 run = 0) { return mtt_.placement(run); }
  // Only for one that was allocated.
  queue::ScatteredBuffer view() const {
    return queue::ScatteredBuffer(allocated_->addresses.get());
  }

 private:
  struct Allocated {
    os::Vector<DmaPool::Slice> pages;
    os::Array<u8*> addresses;
  };

  os::Box<Allocated> allocated_;
  UserMemory user_;
  Mtt mtt_;
};

// The index in a user's record, or 0 if there is no record.
inline u32 read_record(const SharedPages::Hold& record) {
  return record ? __atomic_load_n(record.as<u32>(), __ATOMIC_ACQUIRE) : 0;
}

// A word in which a queue's owner keeps its index, for the device and the driver to read.
class Record {
 public:
  Errno allocate(DmaPool& pool) {
    ASSIGN_OR_RETURN(slice_, pool.allocate(sizeof(u32)));
    return Errno::Ok;
  }

  Errno pin(SharedPages& pages, u64 address) {
    ASSIGN_OR_RETURN(hold_, pages.hold(address, sizeof(u32)));
    return Errno::Ok;
  }

  // Both give 0 if there is no record.
  u64 dma() const { return hold_ ? hold_.dma() : slice_->dma; }
  u32 read_user() const { return read_record(hold_); }

  // Only for one that was allocated.
  u32& word() const { return *slice_->as<u32>(); }

 private:
  DmaPool::Slice slice_;
  SharedPages::Hold hold_;
};

}  // namespace hnsx::driver
