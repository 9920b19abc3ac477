// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A memory region, and the memory behind it.
#pragma once

#include "hw/mpt.hpp"
#include "hw/wqe.hpp"
#include "rig/device.hpp"

namespace hnsx::test {

struct UserSge {
  u64 addr;
  u32 length;
  u32 lkey;
};

// Changes a context before the device sees it.
template <class Context>
using Tweak = std::function<void(Context&)>;

class Mr : os::NonMovable {
 public:
  // Not at the start of a page, so that messages cross pages at odd places.
  static constexpr u64 kStart = 0x7f0000000128;

  // Zeroed, in PD 0, with every right.
  Mr(Device& device, u32 size, const Tweak<hw::Mpt>& tweak = {});
  ~Mr() { deregister(); }

  // A tweak for a region that starts out free.
  static void for_fast_registration(hw::Mpt& mpt);
  hw::SendWqe fast_registration(u32 new_key) const;

  void deregister() { device_.mailbox(hw::MailboxOp::DestroyMpt, index_); }

  u32 key() const { return hw::key_of(index_); }
  UserSge sge(u32 offset, u32 length) const { return {kStart + offset, length, key()}; }
  UserSge all() const { return sge(0, size_); }

  Bytes read(u32 offset, u32 length) const;
  Bytes read() const { return read(0, size_); }
  void write(u32 offset, std::span<const u8> bytes);
  u64& word(u32 offset) { return *reinterpret_cast<u64*>(at(offset)); }
  // Whether the pages are still all zero, outside the region too.
  bool untouched() const;

 private:
  static constexpr u32 kLeadIn = kStart % hw::kPageSize;

  u8* at(u32 offset) const { return pages_.at(kLeadIn + offset); }
  u32 run_at(u32 offset, u32 limit) const {
    return std::min(limit, hw::kPageSize - (kLeadIn + offset) % hw::kPageSize);
  }

  Device& device_;
  const u32 index_;
  const u32 size_;
  Pages pages_;
};

}  // namespace hnsx::test
