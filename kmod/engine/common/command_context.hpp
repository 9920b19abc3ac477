// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The lock that commands run under, and what its holder may do.
//
// hnsx posts commands from process context. They then sleep for memory, which is charged to the
// process that asked, and give way to other tasks. The mainline driver posts them under a
// spinlock, and then they can do neither.
#pragma once

#include "os/memory.hpp"
#include "os/mutex.hpp"
#include "os/spinlock.hpp"
#include "os/xarray.hpp"

namespace hnsx::engine {

class CommandContext : os::NonMovable {
 public:
  // Takes the command lock. Bottom halves may still be on.
  class [[nodiscard]] Guard : os::NonMovable {
   public:
    explicit Guard(CommandContext& context) : context_(context) { context_.lock(); }
    ~Guard() { context_.unlock(); }

   private:
    CommandContext& context_;
  };

  explicit CommandContext(bool atomic) : atomic_(atomic) {}

  void assert_held() const { atomic_ ? spinlock_.assert_held() : mutex_.assert_held(); }

  // The rest are for the lock's holder, outside any BhGuard.
  void* allocate(size_t size);

  template <class T, class... Args>
  os::Box<T> make(Args&&... args) {
    return os::construct_in<T>(allocate(sizeof(T)), std::forward<Args>(args)...);
  }

  template <class Table, class T>
  bool insert(Table& map, u32 index, T* entry) {
    const Errno status = atomic_ ? map.insert_atomic(index, entry) : map.insert(index, entry);
    short_of_memory_ |= status == Errno::NoMemory;
    return !failed(status);
  }

  void note_shortage() { short_of_memory_ = true; }
  // Whether one of those has failed for want of memory, since the last call.
  bool take_shortage() { return std::exchange(short_of_memory_, false); }

  // Between the steps of a long command.
  void offer_cpu() const;

 private:
  void lock();
  void unlock();

  const bool atomic_;
  os::Mutex<CommandContext> mutex_{"hnsx_soft command"};
  os::SpinLock<CommandContext> spinlock_{"hnsx_soft atomic command"};
  u32 reclaim_before_ = 0;
  bool short_of_memory_ = false;
};

}  // namespace hnsx::engine
