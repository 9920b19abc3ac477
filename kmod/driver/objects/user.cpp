// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "driver/objects/user.hpp"

namespace hnsx::driver {

User::~User() {
  if (slots_) back_end().slots_close(slots_);
  // If the process still lives, the device has been removed. Tell it that its queues are gone.
  if (slot_root_)
    __atomic_store_n(&slot_root_.as<hnsx_slot_root>()->device_lost, 1, __ATOMIC_RELEASE);
}

// Unknown config bits are ignored, not refused, so that a newer provider still works.
Errno User::open(const hnsx_ib_alloc_ucontext& request, hnsx_ib_alloc_ucontext_resp& response) {
  const Caps& caps = device_.caps();
  const bool slots = caps.has(hw::Extension::DoorbellSlots);
  const u32 config = HNSX_CONFIG_EXSGE | (slots ? HNSX_CONFIG_DOORBELL_SLOTS : 0);
  if (request.reserved != 0) return Errno::Invalid;
  if ((request.config & config) != config) {
    hnsx_log_debug(device_.bus.log(), "the provider offers %#x, but the device needs %#x",
                   request.config, config);
    return Errno::NotSupported;
  }
  ASSIGN_OR_RETURN(slot_root_, slot_pages_.hold(request.slot_root_addr, HNSX_SLOT_PAGE_SIZE));
  if (slots) RETURN_IF_FAILED(open_slots());
  if ((request.config & HNSX_CONFIG_DCA) && caps.has(hw::Capability::Dca))
    RETURN_IF_FAILED(open_dca_pool());

  config_ = config | (dca_ ? HNSX_CONFIG_DCA : 0);
  if (caps.has(hw::Capability::RqInline)) config_ |= request.config & HNSX_CONFIG_RQ_INLINE;
  if (caps.has(hw::Capability::CqeInline)) config_ |= request.config & HNSX_CONFIG_CQE_INLINE;

  response.qp_tab_size = caps.qps.count;
  response.srq_tab_size = caps.srqs.count;
  response.cqe_size = caps.cqe_size;
  response.config = config_;
  response.congest_type = caps.congestion_algorithms;
  response.default_congestion = static_cast<u32>(caps.default_congestion);
  response.max_inline_data = caps.max_inline;
  response.features = caps.has(hw::Extension::LocalInvalidate) ? HNSX_FEATURE_LOCAL_INV : 0;
  if (dca_ && caps.has(hw::Extension::DcaParts)) response.features |= HNSX_FEATURE_DCA_PARTS;
  if (caps.has(hw::Capability::Atomic)) response.features |= HNSX_FEATURE_ATOMICS;
  if (caps.wide_atomics) response.features |= HNSX_FEATURE_WIDE_ATOMICS;
  if (caps.has(hw::Capability::Dca)) response.features |= HNSX_FEATURE_DCA;
  if (caps.has(hw::Capability::Windows)) response.features |= HNSX_FEATURE_WINDOWS;
  if (caps.has(hw::Extension::AtomicWrite)) response.features |= HNSX_FEATURE_ATOMIC_WRITE;
  if (caps.has(hw::Extension::ResizeCq)) response.features |= HNSX_FEATURE_RESIZE_CQ;
  if (caps.has(hw::Extension::Flush)) response.features |= HNSX_FEATURE_FLUSH;
  if (caps.has(hw::Extension::ResizeSrq)) response.features |= HNSX_FEATURE_RESIZE_SRQ;
  if (caps.has(hw::Extension::SendStates)) response.features |= HNSX_FEATURE_SEND_STATES;
  if (caps.has(hw::Extension::ZeroBased)) response.features |= HNSX_FEATURE_ZERO_BASED;
  if (caps.has(hw::Extension::Reasons)) response.features |= HNSX_FEATURE_REASONS;
  response.revision = device_.bus.raw().revision;
  return Errno::Ok;
}

Errno User::open_slots() {
  slots_ = back_end().slots_open(&device_.bus.raw(), slot_root_.dma());
  return slots_ ? Errno::Ok : Errno::NoMemory;
}

Errno User::open_dca_pool() {
  dca_ = os::make<DcaPool>(device_.counters);
  return dca_ ? dca_->open(device_.bus) : Errno::NoMemory;
}

Errno User::bind_slot(Slot& slot, const hnsx_ib_create_qp& request, u32 qpn) {
  if (!slots_) return request.slot_page_addr == 0 && request.slot == 0 ? Errno::Ok : Errno::Invalid;
  ASSIGN_OR_RETURN(slot.page, slot_pages_.hold(request.slot_page_addr, HNSX_SLOT_PAGE_SIZE));
  RETURN_IF_FAILED(from_kernel(back_end().slot_bind(slots_, request.slot, slot.page.dma(), qpn)));
  slot.binding = {*this, request.slot};
  return Errno::Ok;
}

}  // namespace hnsx::driver
