// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The buffer of a DCA QP: a translation table of full size, whose pages come and go.
#pragma once

#include "driver/api_types.h"
#include "driver/dca/pool.hpp"
#include "queue/dca_parts.hpp"

namespace hnsx::driver {

// All under the QP's lock. `parts` holds enum hnsx_dca_parts, and names only rings that exist.
class DcaBuffer : os::NonMovable {
 public:
  // `mtt` is already built. At first all its entries point to the safe page.
  DcaBuffer(DcaPool& pool, Mtt& mtt, const hw::QpLayout& layout);
  ~DcaBuffer() { give_back(held_); }

  u32 held() const { return held_; }
  DriverCounters& counters() const { return pool_.counters(); }

  // For parts that are not held. NoSpace says that the pool is short.
  Errno take(u32 parts);
  // For parts that are held, once the device can no longer reach them.
  void give_back(u32 parts);

  // These point the table at the parts' pages, or at the safe page.
  void show(u32 parts);
  void hide(u32 parts);

  // Notes which pages the heads of the rings of `heads.parts` lie in.
  void note_heads(const hnsx_dca_request& heads);
  // The address that the table has for the page of a ring's head. Rings count as in MttShape.
  u64 head_page(u32 ring) const { return mtt_.page(head_pages_[ring]); }

  Result<hnsx_dca_run> run_from(u32 page) const;

 private:
  std::span<DcaPage> pages_of(u32 parts) const;
  void point(u32 page, u64 dma) { __atomic_store_n(&mtt_.page(page), dma, __ATOMIC_RELAXED); }

  DcaPool& pool_;
  Mtt& mtt_;
  const hw::QpLayout& layout_;
  os::Array<DcaPage> pages_;  // of the whole buffer, while any part is held
  std::array<u16, 3> head_pages_{};
  u8 held_ = 0;
};

}  // namespace hnsx::driver
