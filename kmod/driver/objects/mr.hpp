// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A memory region: of a user's memory, of all DMA addresses, or for fast registration, with
// or without protection information.
#pragma once

#include "driver/memory/integrity_map.hpp"
#include "driver/objects/mpt_entry.hpp"
#include "driver/objects/pd.hpp"
#include "driver/objects/user_region.hpp"
#include "hw/wqe.hpp"

struct hnsx_mr {};

namespace hnsx::driver {

class Mr : public hnsx_mr, os::NonMovable {
 public:
  explicit Mr(const Pd& pd) : device_(pd.device()), pdn_(pd.number()) {}
  ~Mr();

  // One of these follows construction.
  Errno create_dma(u32 access);
  Errno create_user(const hnsx_user_range& range, u32 access);
  Errno create_fast(u32 max_pages);
  Errno create_integrity(u32 data_extents, u32 tuple_extents);

  u32 key() const { return entry_.key(); }

  // See hnsx_mr_reregister.
  Errno reregister(const Pd* pd, const hnsx_user_range* range, const u32* access);
  // These two are in mr_paging.cpp. The first is for the AEQ's interrupt.
  static void on_page_fault(Device& device, const hw::Aeqe& event);
  // See hnsx_mr_prefetch.
  static Errno prefetch(const Pd& pd, const hnsx_sge& range, hnsx_fault_kind kind, bool wait);
  // False also if the device does not say.
  bool has_windows();

  // The page list of the next fast registration, and the WQE that puts it in force.
  Errno begin_pages(u64 page_size);
  Errno add_page(u64 dma);
  bool describe_registration(hw::SendWqe& wqe, const hnsx_send_request& request) const;
  IntegrityMap& integrity() { return *integrity_; }

 private:
  Errno check_access(u32 access) const;
  Errno install_user(os::Box<UserRegion> other, u32 pdn, u32 access);
  Result<PagedMemory::Request> check_prefetch(u32 pdn, const hnsx_sge& range,
                                              hnsx_fault_kind kind) const;
  bool describe_pages(hw::SendWqe& wqe, const hnsx_send_request& request) const;
  bool describe_integrity(hw::SendWqe& wqe, const hnsx_send_request& request) const;

  Device& device_;
  u32 pdn_;
  u32 access_ = 0;     // of a user's region
  u32 max_pages_ = 0;  // 0 unless it is for fast registration
  u32 pages_ = 0;
  u32 page_shift_ = hw::kPageShift;

  // The device lets go of the region before its memory is unpinned.
  os::Box<UserRegion> user_;
  Mtt mtt_;
  os::Box<IntegrityMap> integrity_;
  MptEntry entry_{device_};
  // Once it has been on demand, it is listed. Those who find it need the device's regions_lock for
  // all but paged_.
  std::atomic<PagedMemory*> paged_ = nullptr;
  Directory<Mr>::Listing listing_;
};

}  // namespace hnsx::driver
