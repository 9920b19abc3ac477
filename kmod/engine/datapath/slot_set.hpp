// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The doorbell slots of one user context. hnsx-abi.h has the protocol; all its memory is the
// user's, so a scribble on it may cost that user's QPs and nothing else.
#pragma once

#include "engine/datapath/device_state.hpp"
#include "engine/scheduling/poller.hpp"
#include "uapi/hnsx-abi.h"

namespace hnsx::engine {

class SlotSet : public Pollable {
 public:
  SlotSet(DeviceState& device, Poller& poller, u64 root_dma);
  ~SlotSet();

  // These three are for process context. The driver has pinned the page.
  Errno bind(u32 slot, u64 page_dma, u32 qpn);
  void unbind(u32 slot);
  void wake();

  bool poll() override;
  void set_awake(bool awake) override;

 private:
  static constexpr u32 kBitsPerWord = 64;

  struct Page {
    hnsx_slot_page* memory;
    std::array<u64, std::extent_v<decltype(hnsx_slot_page::dirty)>> bound;
    std::array<u32, HNSX_SLOTS_PER_PAGE> qpns;
  };

  // The pages of one word of the root's bitmap.
  using Group = std::array<os::Box<Page>, kBitsPerWord>;

  os::Box<Page>& page_locked(u32 number) {
    return (*groups_[number / kBitsPerWord])[number % kBitsPerWord];
  }
  bool scan_locked(const Page& page);

  DeviceState& device_;
  Poller& poller_;
  hnsx_slot_root& root_;

  os::SpinLock<SlotSet> lock_{"hnsx_soft slots"};  // guards the rest; orders a QP's doorbells
  std::array<os::Box<Group>, HNSX_SLOT_PAGES / kBitsPerWord> groups_;
  u32 groups_in_use_ = 0;  // none lies past these, so a user with few QPs has one word polled
};

}  // namespace hnsx::engine
