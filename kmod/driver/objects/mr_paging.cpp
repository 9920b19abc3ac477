// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Finding the on-demand region that a fault or a prefetch is for.
#include "driver/objects/mr.hpp"

namespace hnsx::driver {

void Mr::on_page_fault(Device& device, const hw::Aeqe& event) {
  const auto& fault = *reinterpret_cast<const hw::PageFault*>(&event + 1);
  const FaultedQp qp{hr_reg_read(event, hw::AEQE_EVENT_QUEUE_NUM),
                     static_cast<u16>(hr_reg_read(event, hw::AEQE_CMD_TOKEN))};
  auto request = os::make_atomic<PagedMemory::Request>(PagedMemory::Request{
      hr_reg_read(fault, hw::FAULT_ADDRESS), hr_reg_read(fault, hw::FAULT_LENGTH),
      hr_reg_read(event, hw::AEQE_FAULT_WRITES) ? HNSX_FAULT_WRITE : HNSX_FAULT_READ, qp});

  const Mr* mr = device.events.regions.find(hw::mpt_index_of(hr_reg_read(fault, hw::FAULT_KEY)));
  PagedMemory* const memory = mr ? mr->paged_.load() : nullptr;
  if (memory && request)
    memory->submit(std::move(request));
  else
    qp.answer(device.bus, hw::PageAnswer::Later);
}

// The errors are those of ibv_advise_mr(3).
Result<PagedMemory::Request> Mr::check_prefetch(u32 pdn, const hnsx_sge& range,
                                                hnsx_fault_kind kind) const {
  device_.regions_lock.assert_held();
  if (range.lkey != key() || !paged_) return Errno::Fault;
  if (pdn != pdn_ || (kind == HNSX_FAULT_WRITE && !(access_ & HNSX_ACCESS_LOCAL_WRITE)))
    return Errno::NotPermitted;
  const u64 iova = user_->range().iova;
  const u64 offset = range.addr - (access_ & HNSX_ACCESS_ZERO_BASED ? 0 : iova);
  if (offset > user_->length() || range.length > user_->length() - offset) return Errno::Fault;
  return PagedMemory::Request{iova + offset, range.length, kind};
}

Errno Mr::prefetch(const Pd& pd, const hnsx_sge& range, hnsx_fault_kind kind, bool wait) {
  PagedMemory::Request request{};
  PagedMemory* memory;
  PagedMemory::Hold hold;
  {
    const os::MutexGuard guard(pd.device().regions_lock);
    const Mr* const mr = pd.device().events.regions.find(hw::mpt_index_of(range.lkey));
    if (mr == nullptr) return Errno::Fault;
    ASSIGN_OR_RETURN(request, mr->check_prefetch(pd.number(), range, kind));
    memory = mr->user_->paged();
    hold = memory->hold();
  }
  if (wait || request.length == 0) return memory->prefetch(request);

  auto queued = os::make<PagedMemory::Request>(request);
  if (!queued) return Errno::NoMemory;
  memory->submit(std::move(queued));
  return Errno::Ok;
}

}  // namespace hnsx::driver
