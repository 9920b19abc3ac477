// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A memory region: of a user's memory, of all DMA addresses, or for fast registration, with
// or without protection information.
#pragma once

#include "driver/integrity_map.hpp"
#include "driver/pd.hpp"
#include "hw/mpt.hpp"
#include "hw/wqe.hpp"

struct hnsx_mr {};

namespace hnsx::driver {

class Mr : public hnsx_mr, os::Pinned {
 public:
  explicit Mr(const Pd& pd) : device_(pd.device()), pdn_(pd.number()) {}
  ~Mr();

  // One of these follows construction.
  Errno create_dma(u32 access);
  Errno create_user(u64 address, u64 length, u64 iova, u32 access);
  Errno create_fast(u32 max_pages);
  Errno create_integrity(u32 data_extents, u32 tuple_extents);

  u32 key() const { return hw::key_of(*index_); }

  // The page list of the next fast registration, and the WQE that puts it in force.
  Errno begin_pages(u64 page_size);
  Errno add_page(u64 dma);
  bool describe_registration(hw::SendWqe& wqe, const hnsx_send_request& request) const;
  IntegrityMap& integrity() { return *integrity_; }

 private:
  bool describe_pages(hw::SendWqe& wqe, const hnsx_send_request& request) const;
  bool describe_integrity(hw::SendWqe& wqe, const hnsx_send_request& request) const;
  Errno reserve_entry();
  Errno install(const hw::Mpt& mpt);

  Device& device_;
  const u32 pdn_;
  u32 max_pages_ = 0;  // 0 unless it is for fast registration
  u32 pages_ = 0;
  u32 page_shift_ = hw::kPageShift;

  // The device lets go of the region before its memory is unpinned.
  NumberPool::Number index_;
  Hem::Entry entry_;
  UserMemory memory_;
  Mtt mtt_;
  os::Box<IntegrityMap> integrity_;
  Mailbox::Installed context_;
};

}  // namespace hnsx::driver
