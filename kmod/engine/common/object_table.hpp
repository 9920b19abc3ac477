// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Finds the objects that every packet names. Walking an XArray costs more than copying a short
// message, so a direct-mapped cache stands in front of one. Only writers fill it, and readers
// therefore share it without writing.
#pragma once

#include <array>
#include <atomic>

#include "os/xarray.hpp"

namespace hnsx::engine {

// Readers are RCU readers; writers take turns. An object's number() is its index.
template <class T>
class ObjectTable {
 public:
  T* load(u32 index) const {
    T* const cached = cache_[index % kCached].load(std::memory_order_acquire);
    return cached && cached->number() == index ? cached : all_.load(index);
  }
  T* find_from(u32& index) const { return all_.find_from(index); }

  Errno insert(u32 index, T* entry) { return cache(all_.insert(index, entry), entry); }
  Errno insert_atomic(u32 index, T* entry) {
    return cache(all_.insert_atomic(index, entry), entry);
  }

  void erase(u32 index) {
    T* erased = all_.erase(index);
    cache_[index % kCached].compare_exchange_strong(erased, nullptr);
  }

 private:
  static constexpr u32 kCached = 512;

  Errno cache(Errno status, T* entry) {
    if (!failed(status)) cache_[entry->number() % kCached].store(entry, std::memory_order_release);
    return status;
  }

  std::array<std::atomic<T*>, kCached> cache_{};
  os::XArray<T> all_;
};

}  // namespace hnsx::engine
