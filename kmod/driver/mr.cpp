// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "driver/mr.hpp"

#include "driver/contexts.hpp"
#include "driver/hip08.hpp"

namespace hnsx::driver {

Mr::~Mr() {
  if (context_ && device_.hip08) device_.hip08->fence.pass();
}

Errno Mr::reserve_entry() {
  ASSIGN_OR_RETURN(index_, device_.mpt_indices.lease());
  ASSIGN_OR_RETURN(entry_, device_.mpts.acquire(*index_));
  return Errno::Ok;
}

Errno Mr::install(const hw::Mpt& mpt) {
  ASSIGN_OR_RETURN(context_, device_.mailbox.install(hw::MailboxOp::CreateMpt,
                                                     hw::MailboxOp::DestroyMpt, *index_, mpt));
  return Errno::Ok;
}

Errno Mr::create_dma(u32 access) {
  RETURN_IF_FAILED(reserve_entry());
  return install(dma_mr_context(key(), pdn_, access));
}

Errno Mr::create_user(u64 address, u64 length, u64 iova, u32 access) {
  RETURN_IF_FAILED(device_.check({{"the length of the region", length, kMaxMrSize}}));
  const u64 last = iova + length - 1;
  if (length == 0 || last < iova) return Errno::Invalid;

  constexpr u32 kWrites =
      HNSX_ACCESS_LOCAL_WRITE | HNSX_ACCESS_REMOTE_WRITE | HNSX_ACCESS_REMOTE_ATOMIC;
  const Use use = (access & kWrites) != 0 ? Use::Write : Use::Read;
  ASSIGN_OR_RETURN(memory_, UserMemory::pin(device_.ibdev, address, length, use));
  const u64 page_size = memory_.best_page_size(device_.caps().page_sizes, iova);
  if (page_size == 0) return Errno::Invalid;

  page_shift_ = log2_ceil(page_size);
  pages_ = (last >> page_shift_) - (iova >> page_shift_) + 1;
  RETURN_IF_FAILED(mtt_.build(device_.pool, MttShape::for_region(pages_)));
  memory_.list_pages(page_size, mtt_);

  RETURN_IF_FAILED(reserve_entry());
  return install(
      user_mr_context(key(), pdn_, access, {iova, length, page_shift_, pages_, mtt_.placement()}));
}

Errno Mr::create_fast(u32 max_pages) {
  if (!device_.caps().has(hw::Capability::FastRegistration)) return Errno::NotSupported;
  RETURN_IF_FAILED(device_.check({{"the length of the page list", max_pages, kMaxFastRegPages}}));
  max_pages_ = std::max(max_pages, 1U);
  RETURN_IF_FAILED(mtt_.build(device_.pool, {MttRun{max_pages_, 1}}));
  RETURN_IF_FAILED(reserve_entry());
  return install(fast_mr_context(device_.caps(), key(), pdn_, max_pages_, mtt_.placement()));
}

Errno Mr::create_integrity(u32 data_extents, u32 tuple_extents) {
  integrity_ = os::make<IntegrityMap>();
  if (!integrity_) return Errno::NoMemory;
  RETURN_IF_FAILED(integrity_->create(device_.pool, data_extents, tuple_extents));
  RETURN_IF_FAILED(reserve_entry());
  hw::Mpt mpt = fast_mr_context(device_.caps(), key(), pdn_, 0,
                                {.root = integrity_->dma(), .table_shift = hw::kPageShift});
  hr_reg_enable(mpt, hw::MPT_PI);
  return install(mpt);
}

Errno Mr::begin_pages(u64 page_size) {
  const bool supported =
      std::bit_floor(page_size) == page_size && (page_size & device_.caps().page_sizes) != 0;
  if (max_pages_ == 0 || !supported) return Errno::Invalid;
  page_shift_ = log2_ceil(page_size);
  pages_ = 0;
  return Errno::Ok;
}

Errno Mr::add_page(u64 dma) {
  if (pages_ >= max_pages_) return Errno::NoMemory;
  mtt_.page(pages_++) = dma;
  return Errno::Ok;
}

bool Mr::describe_registration(hw::SendWqe& wqe, const hnsx_send_request& request) const {
  if (hw::mpt_index_of(request.key) != *index_) return false;
  hr_reg_write(wqe, hw::RC_WQE_RKEY, request.key);
  hr_reg_write(wqe, hw::FRMR_LW, (request.access & HNSX_ACCESS_LOCAL_WRITE) != 0);
  hr_reg_write(wqe, hw::FRMR_RW, (request.access & HNSX_ACCESS_REMOTE_WRITE) != 0);
  hr_reg_write(wqe, hw::FRMR_RR, (request.access & HNSX_ACCESS_REMOTE_READ) != 0);
  hr_reg_write(wqe, hw::FRMR_ATOMIC, (request.access & HNSX_ACCESS_REMOTE_ATOMIC) != 0);
  return request.opcode == HNSX_WR_REG_MR ? describe_pages(wqe, request)
                                          : describe_integrity(wqe, request);
}

bool Mr::describe_pages(hw::SendWqe& wqe, const hnsx_send_request& request) const {
  hr_reg_write(wqe, hw::RC_WQE_VA, request.address);
  hr_reg_write(wqe, hw::FRMR_LEN, request.length);
  hr_reg_write(wqe, hw::FRMR_PBL_BA, mtt_.root());
  hr_reg_write(wqe, hw::FRMR_PBL_SIZE, pages_);
  hr_reg_write(wqe, hw::FRMR_PBL_BUF_PG_SZ, size_code(page_shift_));
  return max_pages_ != 0;
}

bool Mr::describe_integrity(hw::SendWqe& wqe, const hnsx_send_request& request) const {
  const std::optional wire_length =
      integrity_ ? integrity_->apply(request.signature) : std::nullopt;
  if (!wire_length || (request.access & HNSX_ACCESS_REMOTE_ATOMIC)) return false;
  hr_reg_write(wqe, hw::FRMR_LEN, *wire_length);
  hr_reg_write(wqe, hw::FRMR_PBL_BA, integrity_->dma());
  return true;
}

}  // namespace hnsx::driver
